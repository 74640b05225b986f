# The flows for a work pool of type `process`, whose worker can reach this folder. The manual has the commands.
name: cueword

build:  # nothing is built: these read what the deployments need
  - prefect.deployments.steps.run_shell_script:
      id: folder
      script: python -c "import os; print(os.getcwd())"
  - prefect.deployments.steps.run_shell_script:
      id: schedule
      script: python -m cueword.flows.settings schedule
  - prefect.deployments.steps.run_shell_script:
      id: timezone
      script: python -m cueword.flows.settings timezone

pull:  # the data, the cache and the results branch are here, so a run must not start from a fresh copy
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ folder.stdout }}"

definitions:
  common: &common
    name: pool
    work_pool:
      name: cueword
      job_variables:
        env: {DO_NOT_TRACK: "1", PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"}

deployments:
  - <<: *common
    entrypoint: pipelines/refresh.py:refresh
    schedules:
      - {cron: "{{ schedule.stdout }}", timezone: "{{ timezone.stdout }}"}
  - <<: *common
    entrypoint: pipelines/reproduce.py:reproduce
  - <<: *common
    entrypoint: pipelines/sweep.py:sweep
