"""`doorward models fetch` and `doorward models list`."""

import click

from doorward.catalog import BUNDLED, NAMES, Catalog, DamagedModel, MissingModel
from doorward.cli.options import json_option
from doorward.cli.output import note, print_json, print_line, print_table, progress

_manifests = click.argument("manifests", metavar="[MANIFEST.toml]...", nargs=-1)
_CLASSIC = {
    "name": "classic",
    "profile": "classic",
    "role": "detector and template",
    "licence": "Apache-2.0",
    "state": "built in",
    "path": str(BUNDLED),
}


@click.group()
def models() -> None:
    """The neural profile's model files, kept in DOORWARD_MODELS or your data folder."""


@models.command()
@_manifests
@json_option
def fetch(manifests: tuple[str, ...], as_json: bool) -> None:
    """Download YuNet and MobileFaceNet, or the models of your own manifests."""
    catalog = Catalog()
    for model in manifests or NAMES:
        with progress(f"Fetching {catalog.manifest(model).name}", 1) as advance:
            catalog.fetch(model, advance)
        record = _record(catalog, model)
        if as_json:
            print_json(record)
        else:
            print_line(f"{record['name']} is ready at {record['path']}.")


@models.command("list")
@_manifests
@json_option
def list_models(manifests: tuple[str, ...], as_json: bool) -> None:
    """Show each model, and whether its file is here and intact."""
    catalog = Catalog()
    records = [_CLASSIC, *(_record(catalog, model) for model in (*NAMES, *manifests))]
    if as_json:
        print_json(*records)
        return
    print_table([key.title() for key in _CLASSIC], [list(record.values()) for record in records])
    if any(record["state"] in ("missing", "damaged") for record in records):
        note("The neural profile needs its files: run `doorward models fetch`.")


def _record(catalog: Catalog, model: str) -> dict[str, str]:
    manifest = catalog.manifest(model)
    try:
        catalog.find(model)
        state = "ready"
    except MissingModel:
        state = "missing"
    except DamagedModel:
        state = "damaged"
    return {
        "name": manifest.name,
        "profile": "neural",
        "role": manifest.role,
        "licence": manifest.licence,
        "state": state,
        "path": str(catalog.path(model)),
    }
