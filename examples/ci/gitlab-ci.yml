# Save as .gitlab-ci.yml in a project that holds plans.jsonl, approved.jsonl,
# shard.sh and a Linux build of wvbatch as bin/wvbatch. The masked variable
# FLEET_TOKEN must be allowed to push to the projects of the same group.
# Start it with "New pipeline", setting BRANCH.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"

stages: [migrate, report]

default:
  image: debian:stable-slim

migrate:
  stage: migrate
  parallel: 4
  variables:
    REMOTE: $CI_SERVER_URL/$CI_PROJECT_NAMESPACE
  script:
    - apt-get update -qq && apt-get install -qq -y ca-certificates git jq
    - git config --global user.name "$GITLAB_USER_NAME"
    - git config --global user.email "$GITLAB_USER_EMAIL"
    - git config --global credential.helper '!f() { echo username=oauth2; echo "password=$FLEET_TOKEN"; }; f'
    # CI_NODE_INDEX counts from 1, as wvbatch does.
    - PATH=$PWD/bin:$PATH ./shard.sh "$CI_NODE_INDEX/$CI_NODE_TOTAL" --approved approved.jsonl --sync none
  artifacts:
    when: always
    paths: [reports/]

report:
  stage: report
  when: always
  script:
    - bin/wvbatch report --format junit reports/shard-*.jsonl >junit.xml || true
    - bin/wvbatch report reports/shard-*.jsonl
  artifacts:
    when: always
    reports:
      junit: junit.xml
