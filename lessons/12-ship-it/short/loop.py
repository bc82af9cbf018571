baseline = {"hacked": True, "invoice": False, "late parcel": False, "refund": True}
changed = {"hacked": False, "invoice": True, "late parcel": True, "refund": True}
critical = ["hacked"]
before, after = (sum(run.values()) / len(run) for run in (baseline, changed))
broken = [case for case in critical if not changed[case]]
ships = after >= before and not broken
print(f"{before:.0%} -> {after:.0%}.", "Ship it." if ships else f"Stopped. Critical failures: {broken}")
