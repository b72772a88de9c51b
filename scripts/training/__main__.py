"""Makes the adapters that ship in consolidator/judge/adapters."""

import argparse
from pathlib import Path

from accord.consolidator.judge.models import ENGLISH, MULTILINGUAL, SCREEN
from accord.projections.models.hub import model_folder
from scripts.training.corpus import corpus
from scripts.training.fit import fit, save

MODELS = {model.name: model for model in (SCREEN, ENGLISH, MULTILINGUAL)}

parser = argparse.ArgumentParser(prog="python -m scripts.training", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with ParaRel, PAWS and SemAntoNeg")
parser.add_argument("--only", choices=MODELS)
arguments = parser.parse_args()

examples = corpus(arguments.data)
for name in [arguments.only] if arguments.only else MODELS:
    model = MODELS[name]
    fitted = fit(model_folder(model.base, model.revision), examples, name)
    save(fitted, model.adapter)
