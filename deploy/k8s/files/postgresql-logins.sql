-- The image runs this through psql, once, on an empty volume. Tables and grants come from `migrate`.
\getenv owner_password OWNER_PASSWORD
\getenv reader_password READER_PASSWORD
CREATE ROLE feed_owner LOGIN PASSWORD :'owner_password';
CREATE ROLE feed_reader LOGIN PASSWORD :'reader_password';
CREATE DATABASE feeds OWNER feed_owner ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE feeds FROM PUBLIC;
GRANT CONNECT ON DATABASE feeds TO feed_reader;
