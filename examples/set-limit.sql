-- A writer in any language needs only this. It runs as it is on PostgreSQL, MariaDB and MySQL.
BEGIN;
INSERT INTO trading_limits (account_id, ticker, max_quantity) VALUES (22214, 'MSFT', 250);
INSERT INTO limits_control_outbox (op, record_key, record)
VALUES ('put', '22214|MSFT', '{"accountId":22214,"ticker":"MSFT","maxQuantity":250}');
COMMIT;
