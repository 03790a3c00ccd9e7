"""`python -m doorward.training`: remakes the arrays in models/."""

import logging
from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from doorward.catalog import BUNDLED, Catalog
from doorward.encoding.profile import DEFAULT_EMBEDDER, load_embedder, reference_path
from doorward.errors import DoorwardError
from doorward.faces.yunet import YuNet
from doorward.training.examples import read_lfw, read_muct
from doorward.training.recipe import Recipe

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--lfw", type=_FILE, required=True, help="A protocol: its `train` rows are used.")
@click.option("--muct-photos", type=_FOLDER, required=True, help="MUCT's jpg folder.")
@click.option("--muct-landmarks", type=_FILE, required=True, help="MUCT's 76 points, as CSV.")
@click.option("--out", type=_FOLDER, help="Train every array, into this folder.")
@click.option("--embedder", type=_FILE, help="Only measure this manifest's reference statistics.")
@click.option("--seed", default=0, show_default=True)
def main(
    lfw: Path,
    muct_photos: Path,
    muct_landmarks: Path,
    out: Path | None,
    embedder: Path | None,
    seed: int,
) -> None:
    """Train doorward's models. It needs the files of `doorward models fetch`."""
    if (out is None) == (embedder is None):
        raise click.UsageError("Give either --out or --embedder.")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    cv2.setNumThreads(1)
    threadpool_limits(1)  # The order of sums, and so the result, must not depend on the cores.
    try:
        catalog = Catalog()
        yunet = YuNet(catalog.find("yunet"))
        network = load_embedder(catalog, embedder or DEFAULT_EMBEDDER)
        examples = read_lfw(lfw), read_muct(muct_photos, muct_landmarks)
    except DoorwardError as error:
        raise click.ClickException(str(error)) from error
    recipe = Recipe(*examples, yunet, out or BUNDLED, seed)
    if embedder:
        [reference] = recipe.references([network])
        reference.save(reference_path(embedder))
    elif out:
        recipe.train_finder()
        recipe.train_projection()
        classic, neural = recipe.references([None, network])
        classic.save(out / "classic.npz")
        neural.save(out / reference_path(DEFAULT_EMBEDDER).name)


if __name__ == "__main__":
    main()
