# Save as .gitlab-ci.yml in a project that holds migration.yaml and a Linux build
# of wvbatch as bin/wvbatch.
# The masked variable GITLAB_TOKEN needs the api scope, and must be allowed to
# push to the projects. Start it with "New pipeline".
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"

stages: [migrate, report]

default:
  image: golang:1 # with git, and whatever your commands need

migrate:
  stage: migrate
  parallel: 4
  timeout: 3h
  script:
    - git config --global user.name "$GITLAB_USER_NAME"
    - git config --global user.email "$GITLAB_USER_EMAIL"
    # CI_NODE_INDEX counts from 1, as wvbatch does.
    # A job that times out uploads nothing, so wvbatch is stopped ten minutes earlier.
    - >-
      timeout --kill-after 60 "$((CI_JOB_TIMEOUT - 600))"
      bin/wvbatch run -f migration.yaml --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --discard --logs logs
      --pull-request --forge gitlab --forge-url "$CI_SERVER_URL" --json >"shard-$CI_NODE_INDEX.jsonl"
  artifacts:
    when: always
    paths: ["shard-*.jsonl", logs/]

report:
  stage: report
  when: always
  script:
    - bin/wvbatch report --format junit shard-*.jsonl >junit.xml || true
    - bin/wvbatch report shard-*.jsonl
  artifacts:
    when: always
    reports:
      junit: junit.xml
