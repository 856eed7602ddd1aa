# The helper's tasks for the files that are outside the worktree. files.rs describes the records.
use File::Basename qw(basename dirname);
use File::Path qw(make_path remove_tree);

# The size and the time of each file, as the worker last saw it.
my $STAMPS = "$ROOT/stamps";

sub read_file {
    my ($path) = @_;
    open my $file, '<', $path or return;
    local $/;
    return scalar <$file>;
}

sub write_file {
    my ($path, $content) = @_;
    open my $file, '>', $path or die "cannot write $path: $!\n";
    print {$file} $content and close $file or die "cannot write $path: $!\n";
}

# Without a size, it takes all of the input.
sub save_input {
    my ($path, $left) = (@_, ~0);
    open my $file, '>', $path or die "cannot write $path: $!\n";
    while ($left && read(STDIN, my $bytes, $left < 65536 ? $left : 65536)) {
        print {$file} $bytes or die "cannot write $path: $!\n";
        $left -= length $bytes;
    }
    close $file or die "cannot write $path: $!\n";
}

# Calls `$visit` with each file and link below `$path`, in the folders that `$enters`.
sub walk {
    my ($path, $enters, $visit) = @_;
    lstat $path or return;
    return $visit->($path) if -f _ || -l _;
    return unless -d _ && $enters->($path) && opendir my $folder, $path;
    my $prefix = $path eq '.' ? '' : "$path/";
    walk("$prefix$_", $enters, $visit) for grep { !/\A\.\.?\z/ } readdir $folder;
}

sub is_within {
    my ($path, @folders) = @_;
    return grep { index("$path/", "$_/") == 0 } @folders;
}

sub stamp_of { join ' ', (lstat $_[0])[ 7, 9 ] }
sub read_stamps { split /\0/, read_file($STAMPS) // '' }

sub receive_files {
    my %stamp = read_stamps();
    local $/ = "\0";
    while (defined(my $kind = <STDIN>)) {
        chomp(($kind, my $path, my $detail) = ($kind, scalar <STDIN>, scalar <STDIN>));
        if ($kind eq 'folder') {
            make_path($path);
            next;
        }
        delete @stamp{ grep { is_within($_, $path) } keys %stamp } if -d $path;
        delete $stamp{$path};
        remove_tree($path);
        next if $kind eq 'gone';
        make_path(dirname $path);
        if ($kind eq 'link') {
            symlink $detail, $path;
            next;
        }
        save_input($path, $detail);
        chmod $kind eq 'program' ? 0700 : 0600, $path;
        # Times have whole seconds here, so this makes any later change show.
        utime time - 1, time - 1, $path;
        $stamp{$path} = stamp_of($path);
    }
    write_file($STAMPS, join "\0", %stamp);
}

sub send_files {
    my ($max_bytes, @folders) = @_;
    my %stamp = read_stamps();
    for my $path (grep { is_within($_, @folders) && !-f } keys %stamp) {
        delete $stamp{$path};
        print "gone\0$path\0\0";
    }
    my $send = sub {
        my ($path) = @_;
        my ($now, $stamp) = (time, stamp_of($path));
        return if -l $path || -s _ > $max_bytes || $stamp eq ($stamp{$path} // '');
        my $content = read_file($path) // return;
        print "file\0$path\0", length $content, "\0", $content;
        $stamp{$path} = $stamp =~ / (\d+)/ && $1 < $now ? $stamp : 'may change within this second';
    };
    walk($_, sub {1}, $send) for @folders;
    write_file($STAMPS, join "\0", %stamp);
}
