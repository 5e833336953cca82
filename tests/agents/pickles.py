"""A harmless pickle that shows whether it was run."""

import base64
import io
import json
import pickle
import zipfile

import torch


class Marking:
    """Unpickling it makes a file."""

    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return self.marker.touch, ()


def with_marking_pickle(source, target, part, marker):
    """Copy an SB3 model, with that pickle in place of a `.pth` file or of one of its attributes."""
    with zipfile.ZipFile(source) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    if part in files:
        torch.save(Marking(marker), content := io.BytesIO())
        files[part] = content.getvalue()
    else:
        entry = {":serialized:": base64.b64encode(pickle.dumps(Marking(marker))).decode()}
        files["data"] = json.dumps(json.loads(files["data"]) | {part: entry})
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
