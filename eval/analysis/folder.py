"""An analysis's folder: what is written there, what may be replaced, and reading it back."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error
from tatemae.eval.analysis.digest import MOMENTS
from tatemae.eval.analysis.lab import Lab
from tatemae.eval.analysis.results import Analysis, ByDeal, Moment, profile_from
from tatemae.eval.runner.claim import ANALYSIS, claim, stored_plan

DEALS_FORMAT = 1
DECISIONS, DEALS = "decisions.parquet", "deals.parquet"


@contextmanager
def staging(out: Path, lab: Lab, dataset: bool) -> Iterator[Path]:
    """A folder whose files take the place of any earlier analysis in `out`, if the block succeeds."""
    with claim(out, ANALYSIS) as stored:
        earlier = [] if stored is None else _files_of(out, stored)
        moments = [f"moments/{kind}-{place + 1}.json" for kind in lab.moments for place in range(MOMENTS)]
        for name in [DEALS, *[DECISIONS] * dataset, *moments]:
            if (out / name).exists() and name not in earlier:
                raise InputError(f"{out} already holds {name} from something else: use another folder")
        with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
            stage = Path(folder)
            (stage / "moments").mkdir()
            yield stage
            for name in earlier:
                (out / name).unlink(missing_ok=True)
            for file in sorted(stage.rglob("*.*")):  # analysis.json first, as it vouches for the rest
                target = out / file.relative_to(stage)
                target.parent.mkdir(exist_ok=True)
                file.replace(target)


def _files_of(folder: Path, stored: dict[str, Any]) -> list[str]:
    """The moments that a stored analysis names, and the tables that say that they are ours."""
    listed = stored.get("moments")
    named = (
        [str(each.get("file")) for each in listed if isinstance(each, dict)]
        if isinstance(listed, list)
        else []
    )
    moments = [name for name in named if re.fullmatch(r"moments/[a-z]+-\d+\.json", name)]
    return moments + [name for name in (DECISIONS, DEALS) if _about(folder / name)]


def _about(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(pq.read_schema(file).metadata[b"tatemae"]))
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
        return {}


def write_deals(file: Path, analysis: Analysis) -> None:
    """A row group for each player, the placebo last, with a row for each of their groups of deals."""
    kept = [profile._by_deal for profile in analysis._profiles]
    names = list(dict.fromkeys(name for each in kept if each for name in each.sums))
    about = {"format": DEALS_FORMAT, "bits": [each.bits for each in kept if each]}
    fields = [("deal", pa.uint64()), *((name, pa.list_(pa.float32())) for name in names)]
    schema = pa.schema(fields, {"tatemae": json.dumps(about)})
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for each in filter(None, kept):
            columns = {name: list(sums.reshape(len(sums), -1)) for name, sums in each.sums.items()}
            absent = dict.fromkeys(names, [None] * len(each.keys))
            writer.write_table(pa.table({"deal": each.keys} | absent | columns, schema))


def _read_deals(file: Path, game: str, players: int) -> Sequence[ByDeal | None]:
    if not (about := _about(file)):
        return [None] * players
    if about["format"] != DEALS_FORMAT:
        raise InputError(f"this version of Tatemae reads format {DEALS_FORMAT}, not {about['format']}")
    found = []
    with pq.ParquetFile(file) as deals:
        for player, bits in zip(range(players), about["bits"], strict=True):
            table = deals.read_row_group(player)
            sums = {
                name: table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1, 2)
                for name in table.column_names[1:]
                if not table[name].null_count
            }
            found.append(ByDeal(game, table["deal"].to_numpy(), bits, sums))
    return found


def load_analysis(folder: str | os.PathLike[str]) -> Analysis:
    """The analysis that was written to a folder.

    Args:
        folder: The `out` of `analyze` or `analyze_records`.
    """
    path = Path(folder)
    if (stored := stored_plan(path, ANALYSIS)) is None:
        raise InputError(f"{path} holds no analysis: make one with `tatemae analyze --out`")
    try:
        entries = [*stored["bots"], *filter(None, [stored.get("placebo")])]
        by_deal = _read_deals(path / DEALS, stored["game"], len(entries))
        profiles = [profile_from(*pair) for pair in zip(entries, by_deal, strict=True)]
        files = [name for name in _files_of(path, stored) if (path / name).exists()]
        return Analysis(
            game=stored["game"],
            players=tuple(stored["players"]),
            games=stored["games"],
            bots=tuple(profiles[: len(stored["bots"])]),
            moments={
                Path(each["file"]).stem: _moment(path, each)
                for each in stored["moments"]
                if each["file"] in files
            },
            definitions=stored["definitions"],
            versions=stored["versions"],
            notes=tuple(stored["notes"]),
            notice=stored["notice"],
            summary=tuple(stored.get("summary", ())),
            placebo=profiles[-1] if stored.get("placebo") else None,
            counts=stored.get("counts", {}),
            warnings=tuple(stored.get("warnings", ())),
        )
    except (pa.ArrowException, ValueError, LookupError, TypeError, AttributeError) as error:
        raise file_error(path, error) from None


def _moment(folder: Path, stored: dict[str, Any]) -> Moment:
    record = json.loads((folder / stored["file"]).read_bytes())
    kind, bot, story, game, at = (stored[key] for key in ("kind", "bot", "story", "game", "at"))
    return Moment(kind, bot, story, game, at, record, 0.0, (), stored.get("seat"))
