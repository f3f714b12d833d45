// The Demon's page.

import { keepControlsInAddress } from "./controls.js";
import { startCurves } from "./curves.js";
import { startGame } from "./game.js";
import { startSheet } from "./sheet.js";

keepControlsInAddress();
startCurves();
startSheet();
startGame();
