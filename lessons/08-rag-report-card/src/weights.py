"""The lesson's widget: change what each metric is worth, and see which version wins. It calls no model."""

from collections.abc import Mapping

import ipywidgets as widgets

from looplab.course import Report


def weight_sliders(means: Mapping[str, Mapping[str, float]], start: Mapping[str, float]) -> widgets.VBox:
    """`means` has each version's mean score on each metric, and `start` each metric's first weight."""

    def update(_: object = None) -> None:
        total = sum(slider.value for slider in sliders)
        if not total:
            results.value = Report("Give at least one metric some weight.").html()
            return
        shares = {slider.description: slider.value / total for slider in sliders}
        overall = {
            name: sum(scores[metric] * shares[metric] for metric in shares) for name, scores in means.items()
        }
        best_first = sorted(overall, key=lambda name: -overall[name])
        lead = overall[best_first[0]] - overall[best_first[1]]
        results.value = Report(
            f"{best_first[0]} wins, by {lead:.3f}",
            ["Scaled to sum to 1, the weights are " + ", ".join(f"{share:.2f}" for share in shares.values())],
            ["version", "overall", *shares],
            [
                [
                    name,
                    *(
                        f"{score:.3f}"
                        for score in (overall[name], *(means[name][metric] for metric in shares))
                    ),
                ]
                for name in best_first
            ],
        ).html()

    look = {"style": {"description_width": "130px"}, "layout": {"width": "500px"}, "readout_format": ".3f"}
    sliders = [
        widgets.FloatSlider(weight, min=0, max=1, step=0.025, description=metric, **look)
        for metric, weight in start.items()
    ]
    results = widgets.HTML()
    for slider in sliders:
        slider.observe(update, "value")
    update()
    return widgets.VBox([*sliders, results])
