"""The fault campaign: random faults against real and simulated servers, and what they did to the mail.

    python -m benchmarks.faults [--faults 3000] [--seed 0] [--results FILE]

Exits with 1 if any trial did harm. `--seed N --faults 1` repeats the trial with that seed. With --results,
each trial is appended to the file, and those already in it count and are not run again. So a run can be
resumed, and several processes that start at distant seeds can share one file and one target.
"""

import argparse
import itertools
import json
import logging
import sys
from collections import Counter
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from gspfolder.apply import recover
from tests.faults.campaign import FAULTS, HARMS, Trial
from tests.faults.habits import HABITS
from tests.faults.scenario import SERVERS, open_scenario
from tests.servers.cyrus import Cyrus
from tests.servers.dovecot import Dovecot
from tests.servers.gmail import Gmail
from tests.servers.process import scratch_folder

STARTERS = {
    "dovecot": Dovecot,
    "dovecot_dotted": partial(Dovecot, "INBOX.", "."),
    "dovecot_mbox": partial(Dovecot, storage="mbox"),
    "cyrus": Cyrus,
    "gmail": Gmail,
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the fault campaign.")
    parser.add_argument("--faults", type=int, default=3000, help="go on until this many have struck")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first trial")
    parser.add_argument("--results", type=Path, help="a file with one line of JSON for each trial")
    options = parser.parse_args()
    recover.GRACE = 0.001  # harsher than the real wait: late commands must be survived without it
    logging.disable(logging.WARNING)
    with ExitStack() as running:
        folder = Path(running.enter_context(scratch_folder()))
        results = options.results or folder / "results.jsonl"
        results.touch()
        server = cache(lambda name: running.enter_context(STARTERS[name]()))

        def scenario_on(variant, **settings):
            name, quirk = SERVERS[variant]
            return open_scenario(server(name), folder, quirk and quirk(), **settings)

        while (struck := sum(len(trial["faults"]) for trial in read(results).values())) < options.faults:
            seed = next(itertools.filterfalse(read(results).__contains__, itertools.count(options.seed)))
            print(f"{struck:,} faults so far; seed {seed}", file=sys.stderr)
            trial = Trial(seed, scenario_on, server).run()
            line = {"seed": seed, "setup": f"{trial.variant}, {trial.mode}", "faults": trial.faults}
            with results.open("a", encoding="utf-8") as file:
                outcome = {"habits": trial.habits.done, "advice": trial.advice, "harm": trial.harm}
                file.write(json.dumps(line | outcome) + "\n")
        return report(read(results).values())


def read(results):
    """The trials by their seed."""
    return {trial["seed"]: trial for trial in map(json.loads, results.read_text("utf-8").splitlines())}


def report(trials) -> int:
    setups, faults, habits, advice, harm = (Counter() for _ in range(5))
    for trial in trials:
        setups[trial["setup"]] += 1
        faults.update(trial["faults"])
        habits.update(trial["habits"])
        advice.update(trial["advice"])
        harm.update(trial["harm"])
        if trial["harm"]:
            print(f"seed {trial['seed']}, {trial['setup']}: {trial['harm']} after {trial['faults']}")
    for title, counts, names in (
        ("Trials", setups, sorted(setups)),
        ("Faults", faults, FAULTS),
        ("What the owner did", habits, HABITS),
        ("Commands that gspfolder asked for", advice, sorted(advice)),
        ("Harm", harm, HARMS),
    ):
        print(f"\n{title}: {counts.total():,}")
        for name in names:
            print(f"{counts[name]:7,}  {name}")
    return 1 if harm else 0


if __name__ == "__main__":
    sys.exit(main())
