name: Evals

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        working-directory: .
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      # For a hosted model, add --max-cost 1, and give this step the key as a secret under `env`.
      - run: >-
          looplab run system.py:answer cases.csv --baseline baseline.json
          --markdown "$GITHUB_STEP_SUMMARY" --junit reports/junit.xml --html reports/report.html
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: eval-reports
          path: reports
