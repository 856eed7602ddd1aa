# The helper's tasks for the worktree. They are the other end of the git crate's transfer.rs, and run
# in the worktree's folder.

my $REPOSITORY = "$ROOT/repository.git";
my $TRANSFER = "$ROOT/transfer.git";

# An ignored folder stays here if it has one of these names, or is large. At home a `.gitignore`
# stands for it, and when git removes that one the folder goes too.
my %STAYS = map { $_ => 1 } qw(node_modules .venv venv target vendor .gradle .tox __pycache__);
my @ALWAYS_IGNORED = map {"--exclude=$_/"} qw(node_modules .venv __pycache__);
my $MAX_IGNORED_FILES = 2000;
my $MAX_IGNORED_BYTES = 20 * 1024 * 1024;
my $STAND_IN = "# This folder's files are in the run's container.\n*\n";
my %HAS_NO_REPORTS = map { $_ => 1 } qw(node_modules .venv venv vendor debug release classes __pycache__);

# Starts git with none of the user's settings, and returns a handle to what it prints.
sub start_git {
    my ($folder, $input, @arguments) = @_;
    local @ENV{qw(HOME XDG_CONFIG_HOME GIT_CONFIG_NOSYSTEM GIT_DEFAULT_REF_FORMAT)} = ('/none', '/none', 1, 'files');
    local @ENV{qw(GIT_DIR GIT_WORK_TREE GIT_ALTERNATE_OBJECT_DIRECTORIES)} = ($folder, $ENV{PWD}, "$REPOSITORY/objects");
    write_file("$ROOT/input", $input);
    my $pid = open(my $output, '-|') // die "cannot start a process: $!\n";
    return $output if $pid;
    open my $file, '<', "$ROOT/input" or die "cannot read git's input: $!\n";
    POSIX::dup2(fileno $file, 0);
    exec 'git', '-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false', @arguments;
    die "git could not be run: $!\n";
}

sub git {
    my $output = start_git(@_);
    my $printed = do { local $/; <$output> } // '';
    close $output or die "git $_[2] failed\n";
    return $printed =~ s/\n\z//r;
}

sub transfer   { git($TRANSFER,   '', @_) }
sub repository { git($REPOSITORY, '', @_) }
sub list       { join '', map {"$_\0"} @_ }

sub make_repositories {
    my ($shallow) = @_;
    make_path("$REPOSITORY/objects");
    for my $folder ($TRANSFER, $REPOSITORY) {
        git($folder, '', 'init', '--quiet', '--template=');
        make_path("$folder/info");
        write_file("$folder/shallow", $shallow) if $shallow;
    }
    write_file("$TRANSFER/info/attributes", "* -text -eol -filter -ident -working-tree-encoding\n");
    write_file("$REPOSITORY/objects/info/alternates", "$TRANSFER/objects\n");
    git($TRANSFER, $STAND_IN, 'hash-object', '-w', '--stdin') =~ /(\w+)/ and write_file("$TRANSFER/stand-in", $1);
}

# Undoes what a command may have done to `.git`, and what one that was killed may have left.
sub mend {
    my $pointer = "gitdir: $REPOSITORY\n";
    unlink "$TRANSFER/index.lock";
    return if !-l '.git' && -f _ && read_file('.git') eq $pointer;
    remove_tree('.git');
    write_file('.git', $pointer);
}

# Python, for one, takes a file for unchanged if it has the same size and the same second.
sub wait_until_changes_show {
    my $now = time;
    return unless grep { ((lstat)[9] // 0) >= $now } @_;
    select undef, undef, undef, 0.05 while time == $now;
    # A file's time comes from a coarser clock, which lags a little.
    select undef, undef, undef, 0.02;
}

sub write_files {
    my ($tree) = @_;
    my $stand_in = read_file("$TRANSFER/stand-in");
    my @changes = split /\0/, transfer('diff-index', '--cached', '-R', '-z', '--no-renames', $tree);
    my (@written, @emptied);
    while (my ($facts, $path) = splice @changes, 0, 2) {
        my (undef, undef, $old, $new, $status) = split / /, $facts;
        if ($status ne 'D') {
            push @written, $path if $new ne $stand_in;
        }
        elsif ($old eq $stand_in) {
            push @emptied, dirname $path;
        }
        else {
            unlink $path;
            1 while ($path = dirname $path) ne '.' && rmdir $path;
        }
    }
    remove_tree(@emptied) if @emptied;
    wait_until_changes_show(@written);
    transfer('read-tree', '--reset', $tree);
    push @written, grep { is_within($_, @emptied) } split /\0/, transfer('ls-files', '-z') if @emptied;
    git($TRANSFER, list(@written), 'checkout-index', '--force', '--index', '-z', '--stdin') if @written;
}

# The worker has checked them out, and sent their files. `git submodule update` would try to clone over those.
sub skip_submodules {
    return unless -f '.gitmodules';
    my $keys = eval { repository('config', '-z', '--file=.gitmodules', '--name-only', '--list') } // '';
    repository('config', "$_.update", 'none') for map {/\A(submodule\..*)\.path\z/s} split /\0/, $keys;
}

sub receive_worktree {
    my ($branch, $shallow, @unmerged) = @_;
    make_repositories($shallow) unless -e "$TRANSFER/stand-in";
    mend();
    save_input("$ROOT/bundle");
    my %ref = reverse split ' ', transfer('bundle', 'unbundle', "$ROOT/bundle");
    my %own = map { m{\Arefs/nightjar/(.*)} ? ($1 => delete $ref{$_}) : () } keys %ref;
    write_files($own{files});
    skip_submodules();

    unlink "$ROOT/bundle", map {"$REPOSITORY/$_"} qw(index.lock MERGE_HEAD logs/refs/stash packed-refs.lock);
    remove_tree("$REPOSITORY/refs/heads", "$REPOSITORY/refs/stash", "$REPOSITORY/logs/refs/heads");
    write_file("$REPOSITORY/HEAD", ($own{detached} // "ref: refs/heads/$branch") . "\n");
    write_file("$REPOSITORY/MERGE_HEAD", "$own{merge}\n") if $own{merge};
    $ref{"refs/heads/$branch"} = $own{tip};
    git($REPOSITORY, join('', map {"update $_ $ref{$_}\n"} keys %ref), 'update-ref', '--stdin');
    repository('read-tree', '--reset', $own{index});
    git($REPOSITORY, list(@unmerged), 'update-index', '-q', '--unmerged', '--refresh', '-z', '--index-info');
}

sub is_large {
    my ($path) = @_;
    my ($files, $bytes) = (0, 0);
    my $is_over = sub { $files > $MAX_IGNORED_FILES || $bytes > $MAX_IGNORED_BYTES };
    walk($path, sub { !$is_over->() }, sub { $files++; $bytes += -s _ });
    return $is_over->();
}

sub is_test_report {
    my ($path) = @_;
    open my $file, '<', $path or return;
    read($file, my $start, 1024);
    return ($start // '') =~ /<testsuite/;
}

# The repositories that have been cloned into the worktree, and hold no work of their own.
sub untouched_clones {
    my ($excludes) = @_;
    my $new = repository('-c', "core.excludesFile=$excludes", 'ls-files', '-z', '--others', '--exclude-standard', @ALWAYS_IGNORED);
    my $is_untouched = sub {
        my $folder = "$ENV{PWD}/$_[0]";
        my $ask = sub { git("$folder/.git", '', "--work-tree=$folder", '-C', $folder, @_) };
        return eval { $ask->('status', '--porcelain') . $ask->('rev-list', '-1', 'HEAD', '--not', '--remotes') eq '' };
    };
    return grep { $is_untouched->($_) } map {m{\A(.*)/\z}s} split /\0/, $new;
}

# Of a folder that stays, the test reports go home, and the files that are there already.
sub files_tree {
    my ($excludes) = @_;
    my @ignored = split /\0/, repository('-c', "core.excludesFile=$excludes", 'ls-files', '-z', '--others',
        '--ignored', '--exclude-standard', '--directory', @ALWAYS_IGNORED);
    my %stays = map { $_ => 1 } grep { $STAYS{ basename $_ } && -d || is_large($_) } map {s{/\z}{}r} @ignored;
    $stays{$_} = 1 for untouched_clones($excludes);
    my @before = split /\0/, transfer('ls-files', '-z');
    my (%files, @folders);
    my $enters = sub {
        my ($path) = @_;
        push @folders, $path if $stays{$path};
        return !$stays{$path} && lc basename($path) ne '.git';
    };
    walk('.', $enters, sub { $files{ $_[0] } = 1 unless $stays{ $_[0] } || lc basename($_[0]) eq '.git' });
    my $may_have_reports = sub { !$HAS_NO_REPORTS{ basename $_[0] } };
    walk($_, $may_have_reports, sub { $files{ $_[0] } = 1 if $_[0] =~ /\.xml\z/i && is_test_report($_[0]) }) for @folders;
    $files{$_} = 1 for grep { !$files{$_} && is_within($_, @folders) && lstat && !-d _ } @before;
    delete $files{"$_/.gitignore"} for @folders;
    chmod +(stat)[2] | 0400, $_ for grep { !-l && !-r _ } keys %files;

    my $stand_in = read_file("$TRANSFER/stand-in");
    my @entries = ((map {"0 $stand_in\t$_"} grep { !$files{$_} } @before), map {"100644 $stand_in\t$_/.gitignore"} @folders);
    git($TRANSFER, list(@entries), 'update-index', '--replace', '-z', '--index-info') if @entries;
    git($TRANSFER, list(sort keys %files), 'update-index', '--add', '--remove', '--replace', '-z', '--stdin');
    return transfer('write-tree');
}

# From a copy, because the agent's own git may want the index at any moment. None if it has conflicts.
sub index_tree {
    local $ENV{GIT_INDEX_FILE} = "$ROOT/index";
    write_file("$ROOT/index", read_file("$REPOSITORY/index") // return);
    return eval { repository('write-tree') };
}

sub send_worktree {
    my ($branch, $excludes, @known) = @_;
    mend();
    my %own = (files => files_tree($excludes), index => scalar index_tree());
    my %branch = split ' ', repository('for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads');
    my ($head) = read_file("$REPOSITORY/HEAD") =~ /\A(?:ref: )?(\S+)/;
    $own{detached} = $head =~ m{/} ? $branch{$head} : $head if $head ne "refs/heads/$branch";
    $own{tip} = delete $branch{"refs/heads/$branch"};
    ($own{merge}) = (read_file("$REPOSITORY/MERGE_HEAD") // '') =~ /(\w+)/;
    my @stashes = (read_file("$REPOSITORY/logs/refs/stash") // '') =~ /^\w+ (\w+)/mg;
    $own{"side/$_"} = $_ for values %branch, @stashes;
    delete @own{ grep { !defined $own{$_} } keys %own };

    print "# v2 git bundle\n", (map {"$own{$_} refs/nightjar/$_\n"} keys %own), "\n";
    my $objects = join '', map {"$_\n"} values %own, map {"^$_"} @known;
    my $pack = start_git($TRANSFER, $objects, 'pack-objects', '--revs', '--stdout', '--quiet', '--delta-base-offset');
    print $_ while read $pack, $_, 65536;
    close $pack or die "git pack-objects failed\n";
}
