# Users keep files like this one, so it must always hold as it is. Add a file for a new version.
version: 1
tables:
  orders: orders.csv
  lines: {path: export/, null_tokens: [NA, NULL]}
  merged:
    - {path: more.csv, decimal_comma: true, thousands: true, date_order: dmy}
    - path: german.dat
      format: csv
      encoding: windows-1252
      delimiter: ";"
      decimal_comma: true
      thousands: true
      header_line: 2
      footer_lines: 1
      date_order: dmy
      total_row: keep
      short_rows: true
      quotes: none
checks:
  - name: monthly revenue
    sql: |
      SELECT to_char(placed, 'YYYY-MM') AS month, avg(total) AS mean
      FROM orders GROUP BY month ORDER BY month
    claimed: {path: report.txt, format: csv, delimiter: tab}
    round: half-up
    places: 1
    any_order: true
    keys: month
    same_columns: true
    max_discrepancies: 5
  - name: total
    sql: &total SELECT sum(total) FROM orders
    values: [13.250]
    strict: true
  - name: nearly the total
    sql: *total
    values: 13.2500001
    tolerance: 1e-6
  - name: nulls
    sql: SELECT count(n), max(n) FILTER (WHERE n > 9) FROM lines
    values: [2, null]
  - name: two files
    sql: SELECT sum(total) FROM merged
    values: 1013.8
    round: half_even
  - sql: SELECT count(*) FROM orders WHERE placed < now()
    now: 2025-04-01 00:00:00
    time_zone: Europe/London
    values: 2
