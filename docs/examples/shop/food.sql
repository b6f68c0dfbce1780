SELECT to_char(placed, 'YYYY-MM') AS month, sum(total) AS revenue
FROM orders o
WHERE EXISTS (SELECT 1 FROM items i WHERE i.order_id = o.id AND i.kind = 'food')
GROUP BY month
ORDER BY month
