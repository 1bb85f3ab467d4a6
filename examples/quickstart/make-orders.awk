# Prints `count` orders as id,region,currency,cents. They are the same on every machine.
function draw(limit) {
  seed = (seed * 16807) % 2147483647
  return seed % limit
}

BEGIN {
  seed = 2027
  split("europe,EUR europe,GBP americas,USD americas,BRL asia,SGD", markets, " ")
  for (id = 1; id <= count; id++) {
    market = markets[1 + draw(5)]
    printf "%d,%s,%d\n", id, market, 500 + draw(20000)
  }
}
