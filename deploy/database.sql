-- Run once, by psql as a superuser. The application's role is an ordinary one, since a superuser
-- would bypass the row-level security that keeps tenants apart.
\getenv password DATABASE_PASSWORD
CREATE ROLE symfonic LOGIN PASSWORD :'password';
CREATE DATABASE symfonic OWNER symfonic;
\connect symfonic
CREATE EXTENSION vector;
