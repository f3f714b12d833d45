"""An ImageNet network as a model, for a study whose choices are among 16 everyday categories.

pip install timm
visavis observe STUDY examples/resnet.py:resnet18 --batch-size 32
"""

import timm
import torch
from numpy import r_
from PIL import Image

# ImageNet's classes for each choice. Put your own study's choices here.
CLASSES = {
    "airplane": [404], "bear": r_[294:298], "bicycle": [444, 671], "car": [436, 511, 817],
    "bird": r_[7:25, 80:101, 127:147], "boat": [472, 554, 625, 814, 914], "cat": r_[281:286],
    "bottle": [440, 720, 737, 898, 899, 901, 907], "chair": [423, 559, 765, 857], "oven": [766],
    "clock": [409, 530, 892], "dog": r_[151:269], "elephant": [385, 386], "keyboard": [508, 878],
    "knife": [499], "truck": [555, 569, 656, 675, 717, 734, 864, 867],
}  # fmt: skip
network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
settings = timm.data.resolve_data_config(model=network) | {"crop_pct": 1}  # People saw it all.
prepare = timm.data.create_transform(**settings)


@torch.inference_mode()
def resnet18(trials):
    images = [prepare(Image.fromarray(trial.images[0]).convert("RGB")) for trial in trials]
    by_class = network(torch.stack(images)).softmax(dim=1)
    # The mean, since a sum would favour the choices that have many classes.
    return [{name: row[CLASSES[name]].mean() for name in trials[0].choices} for row in by_class]
