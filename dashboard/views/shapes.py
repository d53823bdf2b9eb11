"""Shapes: the methods side by side through an evolution, and the training shapes behind it."""

from functools import lru_cache

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.exhibits.typesetting import Table
from analysis.methods.shapes import scores
from analysis.methods.shapes.drawing import COLOURS, TRUTH, outlined, path_through
from analysis.methods.shapes.evolution import STEPS_PER_FRAME, Frame
from analysis.methods.shapes.run import ShapesRun
from analysis.methods.shapes.segmenter import CHAN_VESE
from analysis.palette import ACCENT
from analysis.projection.methods import project
from analysis.scoring import where
from dashboard import address
from dashboard.charts.shapes import shape_chart
from dashboard.choices import choose, choose_projection
from dashboard.components import Card, chart, gallery
from dashboard.text import plain, section
from flimcore import Array

_HEAVIEST = 12


def show(run: ShapesRun, bar: DeltaGenerator) -> None:
    """Draw the page."""
    settings = run.settings
    setting = choose(bar, "Setting", "setting", settings.settings, show=run.title, width=250)
    names = run.test(setting).names.tolist()
    place = names.index(choose(bar, "Case", "case", names, clears=["frame"], width=190))
    with_prior = [method for method in settings.methods if method != CHAN_VESE]
    method = choose(bar, "Weights of", "weights", with_prior) if with_prior else None
    projection = choose_projection(bar)
    evolutions = _evolutions(run, setting, place)
    frame = _choose_frame(bar, max(map(len, evolutions.values())) - 1)
    _contours(run, setting, place, frame)
    if method:
        _training_shapes(run, setting, place, method, projection, frame)
    section("Scores", f"means over {scores.on_cases(run)}")
    rows = scores.as_text(where(scores.summary(run), setting=setting))
    st.html(Table.of(scores.HEADINGS, run.title(setting), rows).html())
    st.caption(plain(scores.LEGEND))


def _choose_frame(bar: DeltaGenerator, last: int) -> int:
    frame = {str(number): number for number in range(last)}.get(address.get("frame"), last)
    if last:
        bound = address.widget("frame", frame, lambda new: address.update(frame=new))
        bar.slider("Evolution", 0, last, frame, width=420, **bound)
    return frame


def _contours(run: ShapesRun, setting: int, place: int, frame: int) -> None:
    test = run.test(setting)
    picture, truth = test.picture(place), test.masks[place]
    cards = [Card(outlined(picture, [(truth, TRUTH)]), "The whole object")]
    for method, frames in _evolutions(run, setting, place).items():
        mask, so_far = frames[: frame + 1][-1].mask, frames[: frame + 1]
        steps = STEPS_PER_FRAME * sum(each.pose is not None for each in so_far)
        stage = f"{steps} steps with the prior" if steps else f"Chan–Vese, round {len(so_far) - 1}"
        lines = (
            f"Dice {scores.dice(mask, truth):.2f}, Hausdorff {scores.hausdorff(mask, truth):.1f}",
            stage,
        )
        cards.append(
            Card(
                outlined(picture, [(truth, TRUTH), (mask, COLOURS[method])]),
                method,
                lines,
                colour=COLOURS[method],
            )
        )
    gallery(cards, "contours", columns=6, clickable=False)


def _training_shapes(
    run: ShapesRun, setting: int, place: int, method: str, projection: str, frame: int
) -> None:
    segmenter, frames = run.segmenter(setting), _evolutions(run, setting, place)[method]
    posed = [number for number, each in enumerate(frames) if each.pose]
    if not posed:
        st.info("Chan and Vese's contour found nothing here, so the prior has nothing to act on.")
        return
    frame = int(np.clip(frame, posed[0], posed[-1]))
    now, training = frames[frame], segmenter.training
    assert now.pose
    assert now.weights is not None
    order = np.argsort(-now.weights, kind="stable").tolist()
    chosen = {str(number): number for number in order}.get(address.get("shape"), order[0])
    shown = order[:_HEAVIEST] if chosen in order[:_HEAVIEST] else [*order[: _HEAVIEST - 1], chosen]
    layout = _layout(run, setting, projection)
    path = dict(zip(posed, path_through(layout, segmenter.prior, frames[posed[0] :]), strict=True))
    left, middle, right = st.columns([2.3, 1.2, 2.5], gap="medium")
    with left:
        figure = shape_chart(layout, training, now.weights, chosen, path, frame, COLOURS[method])
        if clicked := chart(figure, "shapes", height=400):
            address.go("shapes", **{clicked[0]: clicked[1]})
    with middle:
        section("Aligned", "the marked shape")
        picture = run.test(setting).picture(place)
        shape = now.pose.out_of_frame(segmenter.prior.shapes[chosen], picture.shape) < 0
        card = Card(outlined(picture, [(shape, ACCENT)]), str(training.names[chosen]))
        gallery([card], "aligned", columns=1, clickable=False)
    with right:
        section("Heaviest training shapes", f"for {method}, at frame {frame}")
        cards = [
            Card(
                outlined(training.picture(number)),
                f"{now.weights[number]:.1%}",
                hint=str(training.names[number]),
                colour=ACCENT if number == chosen else None,
            )
            for number in shown
        ]
        if (clicked := gallery(cards, "weights", columns=_HEAVIEST // 3 + 2)) is not None:
            address.go("shapes", shape=shown[clicked])


@lru_cache(16)
def _evolutions(run: ShapesRun, setting: int, place: int) -> dict[str, list[Frame]]:
    return {method: run.evolution(setting, place, method) for method in run.settings.methods}


@lru_cache(8)
def _layout(run: ShapesRun, setting: int, projection: str) -> Array:
    shapes = run.segmenter(setting).prior.shapes[:, ::2, ::2]
    return project(shapes.reshape(len(shapes), -1), projection)
