# Makes a day of orders, totals them by region side by side, and joins the totals into a report.
#
#            ┌─ europe ───┐
#   orders ──┼─ americas ─┼─ report
#            └─ asia ─────┤
#   rates ────────────────┘

clusters:
  main: { name: stepwell-quickstart } # --local stands in for it

params:
  orders: 30000
  scratch: /tmp # a real pipeline would hand its data over on S3

stages:
  orders:
    files: [make-orders.awk]
    env:
      DATA: &data "{{ params.scratch }}/stepwell-quickstart-{{ ts_nodash }}"
      COUNT: "{{ params.orders }}"
    shell: |
      mkdir -p "$DATA"
      awk -v count="$COUNT" -f make-orders.awk > "$DATA/orders.csv"
      wc -l < "$DATA/orders.csv" > "$DATA/orders.count"
      echo "Wrote $COUNT orders to $DATA/orders.csv"

  rates:
    attempts: 3 # its first attempt fails on purpose
    backoff: 1s
    files: [fetch-rates.sh]
    env: { DATA: *data }
    shell: bash fetch-rates.sh "$DATA"

  europe:
    needs: [orders]
    files: [total.awk]
    env: { DATA: *data, REGION: europe }
    shell: &total awk -v region="$REGION" -f total.awk "$DATA/orders.csv" | tee "$DATA/$REGION.total"

  americas:
    needs: [orders]
    files: [total.awk]
    env: { DATA: *data, REGION: americas }
    shell: *total

  asia:
    needs: [orders]
    files: [total.awk]
    env: { DATA: *data, REGION: asia }
    shell: *total

  report:
    needs: [europe, americas, asia, rates]
    files: [report.awk]
    env: { DATA: *data }
    shell: |
      awk -v expected="$(cat "$DATA/orders.count")" -f report.awk "$DATA/rates.csv" "$DATA"/*.total

jobs:
  sales: { targets: [report] }
