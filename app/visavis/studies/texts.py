"""Every string that a subject sees, apart from the paradigm's own. A study can replace any.

Blank lines separate paragraphs. A {name} is filled in by the page. A new or changed text needs an
entry in each file of `languages/`.
"""

from typing import Literal

from visavis.studies.plain_texts import as_released
from visavis_stimuli.experiment import Experiment

TextFormat = Literal["markdown", "plain"]
"""Plain is how release 0.1 showed texts: as typed, with English defaults in every language."""

TEXTS = {
    "page_title": "Perception study",
    "continue": "Continue",
    "back": "Back",
    "consent_title": "Welcome",
    "consent": (
        "This is a study of visual perception. You will look at a series of pictures and give a "
        "simple answer to each. You can rest between blocks.\n\n"
        "We record your answers, their timing, your browser and the size of your screen. We do "
        "not record your name or your network address. The data may be published and shared in a "
        "form that does not identify you.\n\n"
        "Taking part is voluntary, and you can stop at any time. You will get a private code with "
        "which you can delete your data."
    ),
    "duration": "This takes about {minutes} minutes.",
    "duration_at_most": "This takes up to about {minutes} minutes.",
    "agree": "I agree to take part",
    "decline": "I do not agree",
    "declined": "Nothing has been recorded. You can close this page.",
    "changed": (
        "The study has been updated since you opened this page. Please read this again before you "
        "agree."
    ),
    "no_id": (
        "Your link has no participant ID, so this session cannot be paid or credited. If you were "
        "recruited, go back and open the study from the recruitment site again."
    ),
    "took_part": "You have taken part in this study before, and each person can do so only once.",
    "return_submission": "Please go back to Prolific and return your submission.",
    "questionnaire_title": "About you",
    "questionnaire": "You can leave any of these blank.",
    "age": "Age in years",
    "gender": "Gender",
    "vision": "Eyesight",
    "vision_normal": "Normal",
    "vision_corrected": "Normal with the glasses or lenses that I am wearing",
    "vision_impaired": "Not fully corrected",
    "questions_before_title": "Before you start",
    "questions_after_title": "Before you finish",
    "optional": "(optional)",
    "no_answer": "No answer",
    "answer_needed": "Please answer this question.",
    "number_needed": "Enter a number, with no separator for thousands.",
    "number_least": "At least {min}.",
    "number_most": "At most {max}.",
    "card_title": "Measure your screen",
    "card": (
        "Hold a bank card, or any card of that size, flat against the screen. Move the slider "
        "until the rectangle is exactly as wide as the card."
    ),
    "card_slider": "Width of the rectangle",
    "blind_spot_title": "Measure your distance",
    "blind_spot": (
        "Sit as you will for the whole study. Cover your right eye, and keep your left eye on the "
        "black square.\n\n"
        "Start the red dot with the button or the space bar. It will seem to vanish as it moves "
        "left: press again the moment that it does. If it never vanishes, sit a little closer."
    ),
    "blind_spot_start": "Start the dot ({count} to go)",
    "blind_spot_stop": "It vanished",
    "distance_title": "Viewing distance",
    "distance": "Distance from the eyes to the screen, in centimetres",
    "measure_again": "That measurement does not look right. Please take it again.",
    "too_close": (
        "The pictures would be too small at this distance. Sit further back and measure again."
    ),
    "too_far": "The pictures would be too large at this distance. Sit closer and measure again.",
    "too_small_title": "This window is too small",
    "too_small": (
        "The pictures do not fit. Enlarge the window or zoom out, then continue. "
        "A phone's screen is usually too small."
    ),
    "too_small_calibrated": (
        "The pictures do not fit at your distance. Enlarge the window, or sit closer and measure "
        "again."
    ),
    "stopped_title": "Stopping here",
    "stopped": "Your answers so far have been saved. You can go on later with a larger screen.",
    "cannot_take_part": "I cannot take part on this device",
    "screened_out": "Thank you for trying. This study needs a different screen.",
    "instructions_title": "Your task",
    "plan": "After any practice there are {trials} pictures. You can rest between blocks.",
    "plan_at_most": (
        "After any practice there are up to {trials} pictures. You can rest between blocks."
    ),
    "criterion": (
        "To go on to the study, you need {needed} of the last {trials} practice answers right. "
        "You can have up to {attempts} attempts."
    ),
    "keys": "Answer with the {first} and {second} keys, or with the buttons.",
    "keys_many": "Answer with the buttons, or with the key shown on each.",
    "deadline": "Answer within {seconds} seconds, or the trial counts as missed.",
    "rating_instructions": "After each answer, say how sure you are, from 1 to {levels}.",
    "rating": "How sure are you?",
    "rating_lowest": "Guessing",
    "rating_highest": "Certain",
    "private_code": (
        "Your private code is {code}. Note it down: it lets you continue on another computer, or "
        "delete your data."
    ),
    "private_code_ended": "Your private code is {code}. It lets you delete your data.",
    "feedback_title": "Practice: the answers",
    "feedback": (
        "The rings mark the target in each picture, and the cross marks your click. You found "
        "{found} of {trials}."
    ),
    "score_title": "How you did",
    "score": "You got {found} of {trials} right.",
    "right": "Correct",
    "wrong": "Incorrect",
    "too_slow": "Too slow",
    "right_answer": "The answer: {answer}",
    "found": "Found",
    "missed": "Missed",
    "next_practice": "Next comes more practice, with {trials} pictures.",
    "practice_again": (
        "That was not quite enough to go on: you need {needed} of {trials} right. Here is some "
        "more practice."
    ),
    "failed_training": (
        "Thank you for trying. The practice did not reach the score that this study needs, so it "
        "ends here. The task is hard, and this says nothing about your eyesight."
    ),
    "next_test": "Practice is over. The study itself comes next, and gives no feedback.",
    "next_test_with_feedback": "Practice is over. The study itself comes next.",
    "ready_title": "Ready?",
    "pause_title": "Take a break",
    "pause": "Rest your eyes, and continue when you are ready.",
    "progress": "Progress: {answered} of {trials} pictures.",
    "progress_at_most": "Progress: {answered} of up to {trials} pictures.",
    "progress_practice": "Practice does not count.",
    "resume_title": "Welcome back",
    "resume": "You will go on from where you stopped.",
    "someone_else": "I am someone else",
    "have_code": "Continue with a private code",
    "code_title": "Your private code",
    "code": (
        "Enter the private code that you were given when you started. If you have lost it, go "
        "back to the browser where you started, or ask the experimenter."
    ),
    "moving": (
        "If the connection failed in the browser where you started, some answers are still there. "
        "Go on in that browser if you can: here you would be asked those pictures again."
    ),
    "code_taken": "A session has been started with this link already.",
    "code_label": "Private code",
    "code_unknown": "That code is not known. Check it and try again.",
    "waiting_title": "One moment",
    "waiting_image": (
        "Waiting for the next picture. Your answers are safe, and the study will go on by itself "
        "when the connection is back."
    ),
    "waiting_save": (
        "Sending your answers. Please keep this page open: it will go on by itself when the "
        "connection is back."
    ),
    "unsent": (
        "Your latest answers are only in this browser so far. On another computer you would be "
        "asked those pictures again."
    ),
    "waiting_server": "Waiting for the server. This page will go on by itself.",
    "elsewhere_title": "Open in another window",
    "elsewhere": (
        "This session has been opened in another tab or browser. Carry on there, or continue here"
        " instead."
    ),
    "closed_title": "Not open",
    "closed": "This study is not taking new participants at the moment.",
    "preparing": "This study is being prepared. This page will go on by itself in a moment.",
    "bad_link": "This link is not valid. Please check it, or ask the experimenter for another.",
    "error_title": "Something went wrong",
    "error": (
        "Your answers so far are safe. Continue to try again. If this keeps happening, tell the "
        "experimenter: {cause}"
    ),
    "gone_title": "This session has ended",
    "gone": "It has been withdrawn, discarded or given a new code, so it cannot go on here.",
    "not_started": (
        "If this message stays, the study could not start. Reload the page, or open the link in "
        "a recent Chrome, Edge, Firefox or Safari."
    ),
    "done_title": "Thank you",
    "debriefing": "All your answers have been saved. Thank you for taking part.",
    "comparison": (
        "A computer model was given the same task, with the same pictures. Not counting practice, "
        "this is how many each of you got right."
    ),
    "comparison_you": "You: {found} of {trials}",
    "comparison_model": "The model: {found} of {trials}",
    "comparison_same": (
        "A computer model was given the same task, with the same pictures. No answer is right or "
        "wrong. Not counting practice, you and the model agreed on {same} of {trials}."
    ),
    "completion_code": "Your completion code is {code}.",
    "leave": "Return to the recruitment site",
    "next_subject": "Next participant",
    "withdraw_title": "Withdraw from the study",
    "withdraw": (
        "Enter your private code to delete all your data from this study. This cannot be undone."
    ),
    "withdraw_payment": (
        "It also deletes the record that you took part. If you are owed payment or credit, wait "
        "until you have it, or tell the experimenter first."
    ),
    "withdraw_series": (
        "This study ({study}) is one of a series. A private code deletes the data of its own study "
        "only: for any other that you took, use its code on its page, or ask the experimenter."
    ),
    "withdrawn_series": "You still have data in these studies of the series:",
    "withdraw_own": "Use the code of this browser's session ({time})",
    "withdraw_button": "Delete my data",
    "withdrawn": "Your data has been deleted.",
    "picture": "Test picture",
    "pilot": "Pilot session: left out of the results",
    "pilot_exit": "At this point a subject would be sent back to the recruitment site.",
    "needs_script": "This study needs JavaScript.",
}

_RESTING = " You can rest between blocks."
# For a paradigm that has no words of its own: the instructions, and the question.
_BY_TASK = {
    "click": ("Find the target in each picture, and click on it.", ""),
    "yes/no": ("Say whether each picture has the target.", "Was the target there?"),
    "intervals": (
        "You will see two pictures, one after the other. Say which has the target.",
        "Which picture had the target?",
    ),
    "places": (
        "You will see pictures side by side. Say which has the target.",
        "Which picture has the target?",
    ),
    "labels": ("Choose the label that best fits each picture.", "What did you see?"),
}


def english_texts(experiment: Experiment, text_format: TextFormat) -> dict[str, str]:
    task = experiment.task
    instructions, question = _BY_TASK[task.kind]
    texts = TEXTS | {"instructions": instructions} | ({"question": question} if question else {})
    if task.kind != "labels":
        texts |= {f"choice_{choice}": choice.capitalize() for choice in task.choices}
    texts |= experiment.paradigm.wording(experiment.design)
    if text_format == "plain":
        texts = {key: as_released(text) for key, text in texts.items()}
    elif sum(run.phase == "test" for run in experiment.runs) == 1:
        texts = {key: text.replace(_RESTING, "") for key, text in texts.items()}
    if task.kind in ("intervals", "places"):
        texts = {
            key: text.replace("{trials} pictures", "{trials} trials") for key, text in texts.items()
        }
    return texts


def label_texts(experiment: Experiment) -> dict[str, str]:
    """Labels are the experimenter's own words, so they are never translated."""
    return {f"choice_{choice}": choice for choice in experiment.task.choices}
