#!/usr/bin/env bash
# The image runs this once, on an empty volume. Tables and grants come from `migrate`.
# It is sourced by the image's entry point, so it must not change the shell's options.
MYSQL_PWD=$MARIADB_ROOT_PASSWORD mariadb --user=root <<SQL
CREATE DATABASE feeds CHARACTER SET utf8mb4;
CREATE USER 'feed_owner'@'%' IDENTIFIED BY '$OWNER_PASSWORD';
CREATE USER 'feed_reader'@'%' IDENTIFIED BY '$READER_PASSWORD';
GRANT ALL ON feeds.* TO 'feed_owner'@'%' WITH GRANT OPTION;
SQL
