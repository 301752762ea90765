# Programs that can wipe data that is kept outside the project's files.
# Files load by name, and these rows come late so that they inherit their programs' options.

# Database clients. `queries.yaml` has the statements that ask.
- names: psql, pgcli, usql, ysqlsh
  options:
    query: -c --command
    query-file: -f --file
    text: -d --dbname -h --host -p --port -U --username -v --set --variable -F -P -R -T
    write: -o --output -L
  queries: sql
  asks:
    - psql shop -c 'DROP TABLE users'
    - psql -Atc "truncate orders cascade" "$DATABASE_URL"
    - psql -c 'select 1' -c 'delete from users where id > 3'
    - psql -c 'update users set admin = true'
    - psql -c 'alter table users drop column email'
    - "psql shop <<'SQL'\n\\c shop\nTRUNCATE users;\nSQL"
    - echo 'drop schema public cascade' | psql
    - echo 'drop database shop' > a.sql; psql -f a.sql
    - gunzip -c a.gz | psql shop
    - psql -c "$QUERY"
  allows:
    - psql -c "select * from log where text = 'drop table users'"
    - psql -c 'select truncate(price, 2) from a -- delete from a'
    - psql -c 'explain delete from users'
    - psql -c 'create table a (b int references c on delete cascade)'
    - psql -c 'alter table a drop constraint b' -c 'drop index c'
    - psql -c "update users set name = 'a' where id = $ID"
    - psql -f schema.sql
    - psql shop < schema.sql
    - psql -l
- names: mysql, mariadb, mycli, mysqlsh
  options: {query: -e --execute --init-command, text: -u --user -h --host -P --port -D --database -S, attached: -p}
  queries: sql
  asks: [mysql -u root -p -e 'DROP DATABASE shop', "mariadb -psecret shop <<< 'delete from a'"]
  allows: [mysql -u root -e 'show tables']
- names: sqlite3, sqlite, duckdb, litecli
  style: long
  options: {query: -cmd -c -e -s, query-file: -init -f, text: -separator -newline -nullvalue}
  operands: database query
  queries: sql
  cases: [{operand: "^(:memory:|$)", queries: none}]
  asks: [sqlite3 dev.db 'drop table users', "echo 'DELETE FROM a;' | sqlite3 -bail dev.db"]
  allows: [sqlite3 dev.db .tables, "sqlite3 :memory: 'create table a (b); drop table a'"]
- names: sqlcmd, osql
  options: {query: -Q -q, query-file: -i, text: -S -U -P -d, write: -o}
  queries: sql
  asks: [sqlcmd -S localhost -Q 'DROP DATABASE shop']
  allows: [sqlcmd -Q 'select 1']
- names: invoke-sqlcmd
  shell: powershell
  style: powershell
  options: {query: -query, query-file: -inputfile, text: -serverinstance -database -connectionstring}
  positions: -query
  queries: sql
  asks: [Invoke-Sqlcmd -Database shop -Query 'TRUNCATE TABLE a', "Invoke-Sqlcmd 'drop table a'"]
  allows: [Invoke-Sqlcmd -Query 'select 1']
- names: cqlsh, cockroach sql, clickhouse-client, clickhouse client, snowsql, sqlplus, trino
  options: {query: -e --execute -q --query, query-file: -f --file --queries-file}
  queries: sql
  asks: [cqlsh -e 'drop keyspace shop', clickhouse-client -q 'truncate table a']
  allows: [cockroach sql -e 'show databases']
- names: redis-cli, valkey-cli, keydb-cli
  options: {text: -h -p -a -n -u -s -r -i -d --user --pass --pattern, query-file: --eval}
  operands: query text
  queries: redis
  cases: [{operand: ^eval, operands: text query text}]
  asks:
    - redis-cli -n 2 FLUSHDB
    - echo flushall | redis-cli
    - redis-cli --scan --pattern 'a:*' | xargs redis-cli del
    - redis-cli eval "return redis.call('flushall')" 0
  allows: [redis-cli get flushall, redis-cli -p 6380 info]
- names: mongosh, mongo
  options: {query: --eval, query-file: -f --file, text: --host --port -u -p}
  operands: any query-file
  queries: mongo
  cases: [{operand: '^\S+\.js$', operands: query-file}]
  asks: [mongosh shop --eval 'db.dropDatabase()', "echo 'db.a.deleteMany({})' | mongo shop"]
  allows: [mongosh shop --eval 'db.users.find()']

# Their tools.
- names: dropdb, pg_dropcluster, pg_resetwal, turso db destroy, influx bucket delete, neo4j-admin database load
  is: wipe
  asks: [dropdb shop, sudo -u postgres dropdb --if-exists shop, docker exec -i db dropdb -U a shop]
  allows: [dropdb --help, createdb shop, pg_dump shop, which dropdb]
- names: mysqladmin, mariadb-admin
  cases: [{operand: "(^| )drop( |$)", is: wipe}]
  asks: [mysqladmin -u root -f drop shop]
  allows: [mysqladmin ping]
- names: pg_restore
  options: {text: -d --dbname -h -p -U}
  cases: [{with: -c --clean, and_with: -d --dbname, is: wipe, why: &replaces replaces a database's data with a backup}]
  asks: [pg_restore --clean -d shop a.dump]
  allows: [pg_restore -l a.dump]
- names: mongorestore, mongoimport
  cases: [{with: --drop, is: wipe, why: *replaces}]
  asks: [mongorestore --drop dump]
  allows: [mongorestore dump]
- names: etcdctl del, influx delete, rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost, celery purge
  is: wipe
  why: &stored deletes stored records or messages
  asks: [etcdctl del --prefix /, rabbitmqctl purge_queue jobs, celery -A shop purge]
  allows: [etcdctl get a, rabbitmqctl list_queues]
- names: kafka-topics, kafka-topics.sh
  cases: [{with: --delete, is: wipe, why: *stored}]
  asks: [kafka-topics.sh --delete --topic orders]
  allows: [kafka-topics --list]

# Frameworks and migration tools.
- names: >-
    prisma migrate reset, typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm schema:drop,
    sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all,
    mikro-orm schema:drop|schema:fresh|migration:fresh, ace db:wipe|db:truncate|migration:fresh|migration:refresh|migration:reset,
    artisan db:wipe|migrate:fresh|migrate:refresh|migrate:reset,
    console doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d,
    manage.py|django-admin|django flush|reset_db|reset_schema, mix ecto.drop|ecto.reset|ash.reset,
    dotnet ef database drop, dotnet-ef database drop, flyway clean, liquibase dropAll|drop-all, dbmate drop,
    diesel|sqlx database drop|reset, sqlx db drop|reset, atlas schema clean, sea-orm-cli migrate fresh|refresh|reset,
    supabase db reset, wp db reset|drop|clean, wp site empty, drush sql-drop|sql:drop, graphile-migrate reset
  is: wipe
  why: &empties deletes every table or row of the project's database
  asks:
    - npx prisma migrate reset --force
    - pnpm prisma migrate reset
    - pnpm --filter api exec prisma migrate reset
    - yarn run typeorm schema:drop -d src/a.ts
    - bunx sequelize-cli db:drop
    - ./node_modules/.bin/mikro-orm schema:fresh --run
    - node ace migration:fresh
    - php artisan migrate:fresh --seed
    - ./vendor/bin/sail artisan db:wipe
    - php bin/console doctrine:database:drop --force
    - uv run python manage.py flush --noinput
    - uv run manage.py flush
    - python -m django flush
    - docker compose exec web python manage.py flush
    - docker-compose run --rm web sh -c 'mix ecto.reset'
    - dotnet ef database drop -f
    - flyway -url=jdbc:a clean
    - npx supabase db reset
  allows:
    - npx prisma generate
    - npx prisma migrate deploy
    - npx prisma migrate reset --help
    - php artisan migrate
    - python manage.py migrate
    - python manage.py sqlflush
    - dotnet ef database update
    - docker compose exec web python manage.py test
- names: >-
    alembic|aerich downgrade, flask db downgrade, knex migrate:rollback|migrate:down, typeorm migration:revert,
    sequelize|sequelize-cli db:migrate:undo, mikro-orm migration:down, artisan migrate:rollback, ace migration:rollback,
    mix ecto.rollback, dbmate down|rollback, diesel migration revert|redo, sqlx migrate revert, liquibase rollback
  is: wipe
  why: &reverts undoes migrations, which deletes the tables and columns that they made, with their data
  cases: [{with: --sql --pretend --dry-run, is: none}]
  asks: [python -m alembic -c a.ini downgrade base, flask --app shop db downgrade, npx knex migrate:rollback --all]
  allows: [alembic upgrade head, "alembic downgrade b2:a1 --sql", php artisan migrate:rollback --pretend]
- names: manage.py|django-admin|django migrate
  cases: [{operand: " zero$", without: --plan --fake, is: wipe, why: *reverts}]
  asks: [./manage.py migrate shop zero]
  allows: [./manage.py migrate shop zero --plan]
- names: dotnet ef database update
  cases: [{operand: ^0$, is: wipe, why: *reverts}]
  asks: [dotnet ef database update 0]
- names: goose, migrate
  style: long
  options: {text: -dir -path -source -database}
  cases: [{operand: "(^| )(down|down-to|reset|redo|drop)( |$)", is: wipe, why: *reverts}]
  asks: [goose -dir db postgres "$URL" reset, migrate -path db -database "$URL" drop -f]
  allows: [goose status, migrate -path db up]
- names: prisma db push, drizzle-kit push
  cases: [{with: --force-reset --accept-data-loss --force, is: wipe, why: with this option deletes whatever data is in the way of the new schema}]
  asks: [npx prisma db push --force-reset, npx prisma@6 db push --accept-data-loss, npx drizzle-kit push --force]
  allows: [npx prisma db push]
- names: console doctrine:fixtures:load
  cases: [{without: --append, is: wipe, why: *empties}]
  asks: [bin/console doctrine:fixtures:load -n]
  allows: [bin/console doctrine:fixtures:load --append]
- names: prisma db execute, manage.py|django-admin|django dbshell, rails dbconsole|db, artisan db
  options: {query-file: --file, query: -c -e}
  queries: sql
  asks: ["echo 'drop table a' | npx prisma db execute --stdin", "python manage.py dbshell <<< 'truncate a'"]
  allows: ["echo 'select 1' | rails dbconsole"]
- names: wp db query, console dbal:run-sql|doctrine:query:sql, typeorm query
  operands: query
  queries: sql
  asks: [wp db query 'drop table a']
  allows: [wp db query 'select 1']
- names: manage.py|django-admin|django shell|shell_plus, rails runner|r|console|c, artisan tinker, flask shell
  options: {query: -c --command --execute, text: -e}
  operands: query
  queries: orm
  asks: ["python manage.py shell -c 'User.objects.all().delete()'", bin/rails runner User.delete_all]
  allows: [bin/rails runner 'puts User.count']
- names: rails, rake
  cases:
    - {operand: "(^| )db:(rollback|migrate:(down|redo))\\b", is: wipe, why: *reverts}
    - {operand: "(^| )db:(drop|reset|purge|setup|truncate_all|migrate:reset|seed:replant|fixtures:load|(schema|structure):load)\\b", is: wipe, why: *empties}
  asks: [bundle exec rails db:drop, bin/rake db:create db:schema:load, ruby bin/rails db:rollback STEP=3]
  allows: [bin/rails db:migrate, bundle exec rake db:test:prepare, rails db:prepare]
- names: pnpm|yarn|bun|composer db:reset|db:drop|db:wipe
  is: wipe
  why: &script runs a script whose name says that it empties the project's database
  asks: [pnpm db:drop]
- names: composer, composer run|run-script
  scripts: composer.json
  allows: [composer run lint]
- names: npm|pnpm|yarn|bun run|run-script
  launches: true
  scripts: package.json
  cases: [{operand: "^db:(reset|drop|wipe)( |$)", is: wipe, why: *script}]
  asks: [npm run db:reset, bun run prisma migrate reset]
  allows: [npm run db:migrate]

# Containers and virtual machines.
- names: docker|podman system|volume prune, docker|podman volume rm|remove, podman system reset
  is: wipe
  why: &volumes deletes data that containers keep, such as a database's
  asks: [docker system prune -af, docker volume rm shop_db]
  allows: [docker volume ls]
- names: sail, ddev, lando
  operands: run
  asks: [lando git push, ddev mysql -e 'drop table a']
  allows: [sail up -d]
- names: docker|podman compose down, docker-compose|podman-compose down, sail down
  operands: text
  cases: [{with: -v --volumes, is: wipe, why: *volumes}]
  asks: [docker compose down -v, docker compose -f a.yml -p shop down --volumes]
  allows: [docker compose down]
- names: supabase stop
  cases: [{with: --no-backup, is: wipe, why: *volumes}]
  asks: [supabase stop --no-backup]
  allows: [supabase stop]
- names: vagrant|lando destroy, minikube|kind|ddev|colima|multipass delete, k3d cluster delete
  is: wipe
  why: deletes a local machine or cluster, with all the data in it
  asks: [vagrant destroy -f, kind delete cluster]
  allows: [vagrant status]

# Services. Those in `network.yaml` have their own cases.
- names: terraform|tofu|terragrunt|pulumi|cdk|cdktf destroy, terragrunt run-all destroy, pulumi down, serverless|sls|sst remove, sam|eksctl delete
  is: remote-wipe
  asks: [terraform -chdir=infra destroy, npx cdk destroy --all]
  allows: [terraform plan -destroy, pulumi preview]
- names: bq, neonctl, pscale, atlas, mc
  cases: [{operand: "^(\\S+ ){0,2}(rm|rb|delete|reset)( |$)", is: remote-wipe}]
  asks: [bq rm -r -f shop, neonctl branches delete main, mc rb --force a/b]
  allows: [bq ls, pscale database list]
- names: bq query
  operands: query
  queries: sql
  asks: [bq query 'drop table shop.a']
  allows: [bq query 'select 1']
- names: drop-database, remove-azresourcegroup, remove-azsqldatabase, remove-azstorageaccount, remove-s3bucket, remove-rdsdbinstance, remove-ddbtable
  shell: powershell
  style: powershell
  is: remote-wipe
  cases: [{with: -whatif, is: none}]
  asks: [Remove-AzResourceGroup -Name shop -Force, Drop-Database]
  allows: [Remove-AzSqlDatabase -WhatIf]
