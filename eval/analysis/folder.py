"""An analysis's folder: what is written there, what may be replaced or resumed, and reading it back."""

import json
import logging
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tatemae.agents.identity import changed
from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error, put_in_place, write_atomically
from tatemae.eval.analysis.lab import Lab
from tatemae.eval.analysis.moments import MOMENTS
from tatemae.eval.analysis.results import Analysis, ByDeal, Moment, profile_from
from tatemae.eval.runner.claim import ANALYSIS, Plan, stored_plan
from tatemae.migrations.analysis import measure_name, upgraded

DEALS_FORMAT = 2
DECISIONS, DEALS, REPORT = "decisions.parquet", "deals.parquet", "report.html"
UNFINISHED = ".unfinished"  # the working files, which the same analysis resumes and any other deletes


def begin(out: Path, lab: Lab, dataset: bool, games: int, plan: Plan, identities: Mapping[str, Any]) -> None:
    """Refuse to overwrite a user's files, and keep earlier work only if it is for these settings and bots."""
    ours, work = _files_of(out), out / UNFINISHED
    moments = [f"moments/{kind}-{place + 1}.json" for kind in lab.moments for place in range(MOMENTS)]
    for name in [DEALS, *moments, *([DECISIONS] if dataset else [])]:
        if (out / name).exists() and name not in ours:
            raise InputError(f"{out} already holds {name} from something else: use another folder")
    earlier = (stored_plan(out, ANALYSIS) or {}).get("games")
    if isinstance(earlier, int) and earlier > games:
        said = f"holds an analysis of {earlier:,} games, which this one of {games:,} replaces when it ends"
        logging.getLogger(__name__).warning("%s %s. Stop it now to keep the larger one.", out, said)
    text = json.dumps({"plan": plan, "bots": identities})
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored, now = json.loads((work / "plan").read_bytes()), json.loads(text)
        if stored["plan"] == now["plan"] and not any(
            changed(stored["bots"][name], each) for name, each in now["bots"].items()
        ):
            return
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    write_atomically(work / "plan", text)


def finish(out: Path, analysis: Analysis, report: str) -> None:
    """Put the analysis in the place of any earlier one."""
    work = out / UNFINISHED
    files = {ANALYSIS.file: json.dumps(analysis.to_json(), allow_nan=False), REPORT: report}
    files |= {f"moments/{name}.json": json.dumps(moment.record) for name, moment in analysis.moments.items()}
    (work / "moments").mkdir(exist_ok=True)
    for name, content in files.items():
        write_atomically(work / name, content + "\n")
    _write_deals(work / DEALS, analysis)
    for name in _files_of(out):
        (out / name).unlink()
    for name in (*files, DEALS, DECISIONS):  # analysis.json first, as it vouches for the rest
        if (work / name).exists():
            (out / name).parent.mkdir(exist_ok=True)
            put_in_place(work / name, out / name)
    shutil.rmtree(work)


def erase(out: Path) -> None:
    """Delete all that an analysis wrote in a folder, finished or not. A user's own files stay."""
    shutil.rmtree(out / UNFINISHED, ignore_errors=True)
    if stored_plan(out, ANALYSIS):
        for name in (*_files_of(out), REPORT, ANALYSIS.file):
            (out / name).unlink(missing_ok=True)


def _files_of(folder: Path) -> list[str]:
    """The moments that the folder's analysis names, and the tables beside it that say that they are ours."""
    if (stored := stored_plan(folder, ANALYSIS)) is None:
        return []
    listed = stored["moments"] if isinstance(stored.get("moments"), list) else []
    named = (str(each.get("file")) for each in listed if isinstance(each, dict))
    moments = [name for name in named if re.fullmatch(r"moments/[a-z]+-\d+\.json", name)]
    tables = [name for name in (DECISIONS, DEALS) if _about(folder / name)]
    return [name for name in dict.fromkeys(moments + tables) if (folder / name).exists()]


def _about(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(pq.read_schema(file).metadata[b"tatemae"]))
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
        return {}


def _write_deals(file: Path, analysis: Analysis) -> None:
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
    if about["format"] > DEALS_FORMAT:
        raise InputError(f"this version of Tatemae reads format {DEALS_FORMAT}, not {about['format']}")
    found = []
    with pq.ParquetFile(file) as deals:
        for player, bits in zip(range(players), about["bits"], strict=True):
            table = deals.read_row_group(player)
            sums = {
                measure_name(game, name): table[name]
                .combine_chunks()
                .flatten()
                .to_numpy()
                .reshape(len(table), -1, 2)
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
        stored = upgraded(stored)
        entries = [*stored["bots"], *filter(None, [stored["placebo"]])]
        by_deal = _read_deals(path / DEALS, stored["game"], len(entries))
        profiles = [profile_from(*pair) for pair in zip(entries, by_deal, strict=True)]
        files = _files_of(path)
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
            summary=tuple(stored["summary"]),
            placebo=profiles[-1] if stored["placebo"] else None,
            counts=stored["counts"],
            warnings=tuple(stored["warnings"]),
        )
    except (pa.ArrowException, ValueError, LookupError, TypeError, AttributeError) as error:
        raise file_error(path, error) from None


def _moment(folder: Path, stored: dict[str, Any]) -> Moment:
    record = json.loads((folder / stored["file"]).read_bytes())
    kind, bot, story, game, at = (stored[key] for key in ("kind", "bot", "story", "game", "at"))
    return Moment(kind, bot, story, game, at, record, 0.0, (), stored["seat"])
