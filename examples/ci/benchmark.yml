# Copy this to .github/workflows/. It fails a pull request that makes the benchmark slower.
name: Benchmark

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - name: Check out the base
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - name: Check out the pull request, merged into its base
        uses: actions/checkout@v4
        with:
          path: head
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: head/go.mod
          cache-dependency-path: head/go.sum
      - name: Build both
        run: |
          go build -C base -o ../bin/base/ ./cmd/osubench
          go build -C head -o ../bin/head/ ./cmd/osubench ./cmd/diagnose
      # Both builds run in turn on one runner, so that both meet the same neighbours.
      # A step's summary cannot show files of the runner, so it gets the form that links to no picture.
      - name: Compare
        run: >
          bin/head/diagnose compare --launches 10 --out report --format markdown
          -- bin/base/osubench latency -m 8:65536
          -- bin/head/osubench latency -m 8:65536
          >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the report with its pictures
        if: ${{ !cancelled() && hashFiles('report/report.md') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: benchmark-report
          path: report
