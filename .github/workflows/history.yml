name: Benchmark history

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: history

jobs:
  measure:
    runs-on: ubuntu-latest
    permissions:
      contents: write # results are kept on the branch asv-results
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: pip install asv virtualenv
      - name: Check out the earlier results
        run: |
          git worktree add .asv/results asv-results ||
            git worktree add --orphan -b asv-results .asv/results
      - name: Measure this commit
        run: |
          asv machine --yes --machine github
          asv run --machine github --show-stderr 'HEAD^!'
          asv publish
      - name: Keep the results
        working-directory: .asv/results
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --message "Measure $GITHUB_SHA"
          git push origin asv-results
      - uses: actions/upload-pages-artifact@v4
        with:
          path: .asv/html

  publish:
    needs: measure
    runs-on: ubuntu-latest
    environment: github-pages
    permissions:
      id-token: write
      pages: write
    steps:
      - uses: actions/deploy-pages@v4
