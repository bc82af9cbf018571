from collections import Counter

# Each pair is a ticket's label, and the team that a router chose. They are made up for this example.
results = [("sales", "tech"), ("tech", "tech"), ("sales", "tech"), ("returns", "billing"), ("sales", "sales")]
failures = [f"{label} sent to {chosen}" for label, chosen in results if chosen != label]
print(f"{1 - len(failures) / len(results):.0%} pass. Fix the most common failure mode first:")
for failure_mode, count in Counter(failures).most_common():
    print(count, failure_mode)
