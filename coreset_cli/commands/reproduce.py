"""coreset-gym reproduce."""

from pathlib import Path

import click

from coreset_cli import options
from coreset_cli.output import print_json, print_table, progress_bars, remark


@click.command()
@click.argument("paper", type=click.Choice(["coresets", "allocation"]))
@click.option("--out", type=options.FOLDER, required=True, help="For the figures and tables.")
@click.option(
    "--instances",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="For allocation: a folder with the set A instances. By default they are generated.",
)
@click.option("--quick", is_flag=True, help="A small run, too noisy for its verdicts to count.")
@options.json_option
def reproduce(paper: str, out: Path, instances: Path | None, quick: bool, as_json: bool) -> None:
    """Run a paper's experiments again, and say which of its claims hold."""
    from coreset_baselines.experiments import allocation, coresets

    if instances and paper == "coresets":
        raise ValueError("--instances is for `reproduce allocation`.")
    out.mkdir(parents=True, exist_ok=True)
    with progress_bars() as show:
        if paper == "coresets":
            claims = coresets.reproduce(out, show, quick)
        else:
            claims = allocation.reproduce(out, instances, show, quick)
    if as_json:
        listed = [claim._asdict() | {"holds": claim.holds} for claim in claims]
        print_json({"paper": paper, "out": out, "claims": listed})
        return
    rows = [(claim.source, claim.statement, claim.measured, claim.verdict) for claim in claims]
    print_table("The claims, as measured", ["source", "claim", "measured", "verdict"], rows)
    remark(f"The figures and tables are in {out}")
