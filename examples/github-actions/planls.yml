# Reviews each pull request. Copy it to .github/workflows, and keep either the job "review", or "units" with "unit".
# Set the variable PLANLS_REPOSITORY to the OWNER/NAME whose releases hold planls.
name: planls

on: pull_request

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  BASE: origin/${{ github.base_ref }}

jobs:
  # One runner plans all that the pull request affects.
  review:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      security-events: write
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base is not in a shallow clone
      - &terraform
        uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # it would add its own lines to a pulled state
      - &planls
        name: Install planls
        env:
          GH_TOKEN: ${{ github.token }}
          RELEASES: ${{ vars.PLANLS_REPOSITORY }}
        run: |
          mkdir "$RUNNER_TEMP/planls"
          gh release download --repo "$RELEASES" --pattern 'planls_*_linux_amd64.tar.gz' --output - |
            tar -xz --strip-components=1 -C "$RUNNER_TEMP/planls"
          echo "$RUNNER_TEMP/planls" >> "$GITHUB_PATH"
      # Log in to your backend here. Reading the states is all that planls needs.
      - &init
        name: Initialise the affected roots
        run: |
          planls units -affected -base="$BASE" -json |
            jq -r '[.units[] | select(.kind == "module") | .dir] | unique[]' |
            while IFS= read -r dir; do terraform -chdir="$dir" init -input=false < /dev/null; done
      - name: Plan
        run: planls plan -affected -base="$BASE" -format=markdown -fail-on=destroy,replace > "$RUNNER_TEMP/plan.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
      - name: Find the lines
        if: ${{ !cancelled() }}
        run: planls plan -affected -base="$BASE" -format=sarif > "$RUNNER_TEMP/plan.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: ${{ runner.temp }}/plan.sarif

  # A repository that outgrows one runner gives one to each unit. Listing them needs no login and no init.
  units:
    runs-on: ubuntu-latest
    outputs:
      list: ${{ steps.list.outputs.units }}
    steps:
      - *checkout
      - *planls
      - name: List the affected units
        id: list
        run: |
          units=$(planls units -affected -base="$BASE" -json | jq -c '[.units[] | {id, dir, environment}]')
          echo "units=$units" >> "$GITHUB_OUTPUT"

  unit:
    name: ${{ matrix.unit.id }}
    needs: units
    if: needs.units.outputs.list != '[]' # an empty matrix is an error
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        unit: ${{ fromJSON(needs.units.outputs.list) }}
    steps:
      - *checkout
      - *terraform
      - *planls
      # Log in to your backend here. The unit gets the planned outputs of those that it reads, so they need init too.
      - *init
      - name: Plan the unit
        env:
          DIR: ${{ matrix.unit.dir }}
          ENVIRONMENT: ${{ matrix.unit.environment }}
        run: planls plan -affected -base="$BASE" -env="$ENVIRONMENT" -format=markdown -fail-on=destroy,replace -- "$DIR" >> "$GITHUB_STEP_SUMMARY"
