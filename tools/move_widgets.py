"""A notebook's last cell in tests and recordings: it tries the positions of every widget that was shown.

In JupyterLab a position with no recording only leaves the old result on show. Here it raises.
"""

from itertools import product
from typing import Any

import ipywidgets
from IPython.core.interactiveshell import InteractiveShell


def positions(control: Any) -> list[tuple[Any, str, Any]]:
    if isinstance(control, ipywidgets.Dropdown | ipywidgets.SelectionSlider):
        return [(control, "index", index) for index in range(len(control.options))]
    if isinstance(control, ipywidgets.IntSlider) and control.max - control.min < 5:
        return [(control, "value", value) for value in range(control.min, control.max + 1)]
    if isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider):
        return [(control, "value", end) for end in (control.min, control.max)]
    return []


for shown in InteractiveShell.instance().user_ns["Out"].values():
    if isinstance(shown, ipywidgets.Box):
        for setting in product(*filter(None, map(positions, shown.children))):
            for move in setting:
                setattr(*move)
