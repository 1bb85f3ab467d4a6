# Try it with `stepwell dev`, which fires schedules on your machine and serves the web console.
timezone: Europe/Berlin

clusters:
  main: { name: analytics }

stages:
  rates:
    per: day # every run of one day shares it, whichever job asks first
    env: { DAY: "{{ ds }}" }
    shell: echo "Fetching the rates of $DAY"

  sample:
    needs: [rates]
    env: { FROM: "{{ data_interval_start }}", UNTIL: "{{ data_interval_end }}" }
    shell: echo "Sampling from $FROM until $UNTIL"

  close-day:
    needs: [rates]
    env: { DAY: "{{ ds }}" }
    shell: echo "Closing the books for $DAY"

jobs:
  minutely:
    targets: [sample]
    schedule: { every: 1m, start: 2027-01-01T00:00, logicalTime: fire }
    overlap: skip

  nightly:
    targets: [close-day]
    schedule: { cron: "0 3 * * *", logicalTime: previous } # 03:00, for the day before
    deadline: 2h
