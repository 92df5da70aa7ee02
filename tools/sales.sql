-- They read a table or view: sales (sold_on date, product_line, region, amount).

-- name: last_sale
-- The days of the first sale and the latest.
SELECT min(sold_on) AS first_on, max(sold_on) AS sold_on FROM sales;

-- name: sales_between
-- Sales by product line and region, from one day up to another.
-- param start: date
-- param end: date
SELECT product_line, region, sum(amount) AS amount FROM sales
WHERE sold_on >= :start AND sold_on < :end
GROUP BY product_line, region ORDER BY product_line, region;
