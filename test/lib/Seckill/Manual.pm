# Runs the examples of the manual's pages.
package Seckill::Manual;

use strict;
use warnings;

use Cwd             qw(getcwd);
use Exporter        qw(import);
use File::Temp      qw(tempdir);
use Seckill::System qw(read_file write_file);
use Test::More;

our @EXPORT_OK = qw(blocks examples_ok);

sub blocks {
    my ($page, $language) = @_;
    return read_file($page) =~ /^```$language\n(.*?)^```$/msg;
}

# The SQL of the pages runs in order in a new database, and a comment after a query gives the row that
# it prints. It runs in a new directory, which is returned, where a page's CSV is sales.csv.
sub examples_ok {
    my ($node, @pages) = @_;
    my $database  = lc $pages[0] =~ s{.*/|\W}{}gr;
    my $checkout  = getcwd;
    my $directory = tempdir(CLEANUP => 1);

    # Examples sweep by hand and look at once, and a sweep passes over a line that the worker is serving.
    $node->sql("CREATE DATABASE $database; ALTER DATABASE $database SET seckill.expiry_worker = off");
    for my $page (@pages) {
        my $script = join q{}, blocks($page, 'sql');
        $script =~ s/^(.*\b(?:SELECT|FROM|WHERE)\b.*;) +-- (.*)$/$1\n\\echo 'promised: $2'/mg;
        $script = "SET client_min_messages = warning; CREATE EXTENSION IF NOT EXISTS seckill;\n$script"
          if $script && $script !~ /CREATE EXTENSION seckill/;
        write_file("$directory/sales.csv", join q{}, blocks($page, 'csv'));

        chdir $directory or die "cannot enter $directory: $!\n";
        my ($status, $output, $errors) = $node->psql($database, $script);
        chdir $checkout or die "cannot return to $checkout: $!\n";
        ok($script && $status == 0 && !$errors, "the examples of $page run") or diag $errors;
        while ($output =~ /^(.*)\npromised: (.*)$/mg) {
            my ($printed, $promised) = ($1, $2);
            is($printed, $promised =~ s/ [|] /|/gr, "$page: $promised");
        }
    }
    return $directory;
}

1;
