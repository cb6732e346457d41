# Stands between a gateway and seckill_execute_many(), so that a test can hold batches up, or make
# them fail, at an exact point. The gateway's role finds it first on its search_path.
#
# A batch fails if it has the buyer "raise SQLSTATE". One with the buyer "fail at commit" returns its
# rows and then fails. The buyer "answer WORD" gets that result.
# Create the turnstile before the gateway connects.
package Seckill::Turnstile;

use strict;
use warnings;

use Seckill::Gateway;

sub new {
    my ($class, $node) = @_;
    Seckill::Gateway::create_roles($node);
    $node->sql(<<~'SQL');
        CREATE SCHEMA turnstile;
        GRANT USAGE ON SCHEMA turnstile TO gateway;
        ALTER ROLE gateway SET search_path = turnstile, public;
        CREATE TABLE turnstile.doomed (id int UNIQUE DEFERRABLE INITIALLY DEFERRED);

        CREATE FUNCTION turnstile.seckill_execute_many(bigint[], text[], text[], int[], text[], numeric[])
        RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
        LANGUAGE plpgsql SECURITY DEFINER AS $$
        DECLARE
            patience text := current_setting('lock_timeout');
            code text := (SELECT substr(b, 7) FROM unnest($2) AS b WHERE b LIKE 'raise %' LIMIT 1);
        BEGIN
            SET LOCAL lock_timeout = 0;
            PERFORM pg_advisory_xact_lock_shared(20240101);
            PERFORM set_config('lock_timeout', patience, true);
            RAISE LOG 'a batch may wait % for %', patience, $2[1];
            RAISE LOG '% runs at %, with synchronous_commit %', $2[1], current_setting('transaction_isolation'),
                current_setting('synchronous_commit');
            IF code IS NOT NULL THEN
                RAISE 'words from the database' USING ERRCODE = code;
            END IF;
            IF 'fail at commit' = ANY ($2) THEN
                INSERT INTO turnstile.doomed VALUES (1), (1);
            END IF;
            RETURN QUERY SELECT r.n, coalesce(substring($2[r.n] FROM '^answer (.*)'), r.result), r.order_id, r.state, r.expires_at
                FROM public.seckill_execute_many($1, $2, $3, $4, $5, $6) AS r;
        END $$;
        SQL
    return bless { node => $node, session => $node->session }, $class;
}

sub lock_up {
    my ($self) = @_;
    $self->{session}->query_safe('SELECT pg_advisory_lock(20240101)');
    return;
}

sub open_up {
    my ($self) = @_;
    $self->{session}->query_safe('SELECT pg_advisory_unlock(20240101)');
    return;
}

# Lets the batches that are held up go, and holds up the next.
sub let_one_pass {
    my ($self) = @_;
    $self->{session}->query_safe('SELECT pg_advisory_unlock(20240101), pg_advisory_lock(20240101)');
    return;
}

# Waits until that many batches are held up.
sub wait_for_batches {
    my ($self, $count) = @_;
    $self->{node}->wait_until("SELECT count(*) >= $count FROM pg_locks WHERE objid = 20240101 AND NOT granted");
    return;
}

sub finish {
    my ($self) = @_;
    $self->{session}->quit;
    return;
}

1;
