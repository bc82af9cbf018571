baseline = {"hacked": True, "invoice": False, "late parcel": False, "refund": True}
changed = {"hacked": False, "invoice": True, "late parcel": True, "refund": True}
critical = ["hacked"]
rate_before = sum(baseline.values()) / len(baseline)
rate_after = sum(changed.values()) / len(changed)
critical_failures = [case for case in critical if not changed[case]]
ships = rate_after >= rate_before and not critical_failures
print(f"{rate_before:.0%} -> {rate_after:.0%}. Critical failures: {critical_failures}. Ships: {ships}")
