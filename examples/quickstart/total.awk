# Totals one region's orders as region,currency,orders,cents.
BEGIN { FS = "," }

$2 == region {
  orders[$3]++
  cents[$3] += $4
}

END {
  for (currency in orders) printf "%s,%s,%d,%.0f\n", region, currency, orders[currency], cents[currency]
}
