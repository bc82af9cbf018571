"""Makes real.py's choices on a validation split of Banking77's training set. It never opens the test set."""

from functools import partial

from kernel import train_v4
from routers import train_v3

from looplab import embed, evaluate, public_data, split_cases

cases = public_data.banking77("train")
embed(case.input for case in cases)  # In one batch, which is far quicker than one by one.
train, validation = split_cases(cases, test=0.3)

candidates = {
    **{f"v3, weight {weight}": partial(train_v3, weight=weight) for weight in (1, 2, 4)},
    **{f"v4, sharpness {sharpness}": partial(train_v4, sharpness=sharpness) for sharpness in (1, 2, 3)},
}
for name, trainer in candidates.items():
    print(f"{name}: {evaluate(trainer(train), validation, name=name, save=False).pass_rate:.1%}")
