version: 1
tables:
  orders: orders.csv
  items: items.csv
checks:
  - name: monthly revenue from food
    sql: |
      SELECT to_char(placed, 'YYYY-MM') AS month, sum(total) AS revenue
      FROM orders o
      WHERE EXISTS (SELECT 1 FROM items i WHERE i.order_id = o.id AND i.kind = 'food')
      GROUP BY month
    claimed: report.csv
  - name: total
    sql: SELECT count(*), sum(total) FROM orders
    values: [6, 157.60]
  - name: average order
    sql: SELECT avg(total) FROM orders
    values: 31.5
    round: half-up
