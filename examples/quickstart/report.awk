# Reads the rates and then the regions' totals, and prints each region's sales in dollars.
BEGIN { FS = "," }

NR == FNR {
  rate[$1] = $2
  next
}

{
  if (!($1 in orders)) regions[++count] = $1
  orders[$1] += $3
  dollars[$1] += $4 * rate[$2] / 100
}

END {
  printf "%-10s %8s %14s\n", "region", "orders", "sales (USD)"
  for (i = 1; i <= count; i++) {
    region = regions[i]
    printf "%-10s %8d %14.2f\n", region, orders[region], dollars[region]
    allOrders += orders[region]
    allDollars += dollars[region]
  }
  printf "%-10s %8d %14.2f\n", "total", allOrders, allDollars
  if (allOrders != expected + 0) {
    printf "The regions hold %d orders, but %d were made\n", allOrders, expected > "/dev/stderr"
    exit 1
  }
}
