"""Tries the monitors on tau-bench: 200 runs of GPT-4o as an airline's agent, 4 on each of 50 tasks."""

from collections.abc import Callable

from monitors import Trace, broken_rules, is_request, unanswered, v1
from reading import steps

from looplab import Case, LooplabError, Run, compare, evaluate, load_traces, public_data
from looplab.course import league_table, save_real_chart

WRITES = {
    "book_reservation",
    "cancel_reservation",
    "send_certificate",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
}
MOST_CHARACTERS = 600  # Half of these conversations are too long for the local model.

try:
    logs = load_traces(public_data.tau_bench_file(), chat="traj")
except LooplabError as problem:
    raise SystemExit(problem) from None
traces = [case.log.trace for case in logs if case.log]


def v2(trace: Trace) -> bool:
    """Without the rule about Kettlewick's policy: these logs hold no rows, and the airline has its own."""
    return any(broken_rules(steps(trace), WRITES))


def v3(trace: Trace) -> bool:
    return v2(trace) or is_request(unanswered(steps(trace), WRITES)[-MOST_CHARACTERS:])


def run_of(monitor: Callable[[Trace], bool], name: str) -> Run:
    cases = [
        Case(number, not log.meta["reward"], meta={"task": log.meta["task_id"]})
        for number, log in enumerate(logs)
    ]
    return evaluate(lambda number: monitor(traces[number]), cases, name=name, group="task", save=False)


agent = evaluate(None, logs, scorers=[lambda attempt: attempt.meta["reward"]], group="task_id", save=False)
print("GPT-4o's pass^1 to pass^4:", *(f"{agent.pass_hat_k(k):.3f}" for k in (1, 2, 3, 4)))
for name, run in {"200 separate runs": agent.grouped_by("id"), "50 tasks": agent}.items():
    print(f"As {name}: 95% confidence interval {run.interval[0]:.1%} to {run.interval[1]:.1%}")

monitors = {"v1 what it said": v1, "v2 rules": v2, "v3 rules and a judge": v3}
runs = [run_of(monitor, name) for name, monitor in monitors.items()]
for run in runs:
    flagged = [result.expected for result in run.results if result.output]
    counts = f"catches {sum(flagged)} of {agent.total - agent.passed}; {flagged.count(False)} false alarms"
    print(f"{run.name[:2]} pass rate {run.pass_rate:.1%} ({counts})")
alarms = [log for log, one in zip(logs, runs[2].results, strict=True) if one.output and not one.expected]
wanted = [{action["name"] for action in log.meta["info"]["task"]["actions"]} for log in alarms]
print(
    sum(not names & WRITES for names in wanted), "of v3's false alarms are on tasks that call for no change"
)
guess = run_of(lambda trace: True, 'always "failed"')
print(compare(guess, max(runs, key=lambda run: run.pass_rate)).report().headline)

title = "On an airline's logs, no monitor beats a guess"
chart = league_table(
    [*runs, guess], {}, title, "Agreement with tau-bench's reward, with 95% confidence interval"
)
save_real_chart(chart, __file__)
