# The helper's main loop. It starts commands, and carries their pipes and their connections over its
# own standard input and output. link/frame.rs describes the frames.
use IO::Socket::IP;
use POSIX qw(WNOHANG);

my $WINDOW = 32;
my $FRAME_BYTES = 32 * 1024;
my $SECONDS_OF_SILENCE = 60;
my $SECONDS_TO_END = 3;
my $MAX_CONNECTIONS = 256;
my $FIRST_CONNECTION = 2**31;
my $SECRET_PREFIX = 'NIGHTJAR_SECRET_';

# By stream: what is read here and sent, and what arrives and is written.
my (%source, %sink);
my (%command, %secret);
my $next_connection = $FIRST_CONNECTION;

sub send_frame {
    my ($kind, $id, $payload) = @_;
    my $frame = pack 'a N N/a*', $kind, $id, $payload // '';
    while (length $frame) {
        my $written = syswrite STDOUT, $frame;
        finish() unless $written || $!{EINTR};
        substr $frame, 0, $written // 0, '';
    }
}

sub open_source {
    my ($id, $handle) = @_;
    $handle->blocking(0);
    $source{$id} = { handle => $handle, credit => $WINDOW };
}

sub open_sink {
    my ($id, $handle) = @_;
    $handle->blocking(0);
    $sink{$id} = { handle => $handle, queue => [] };
}

sub end_source {
    my ($id) = @_;
    send_frame('E', $id) if delete $source{$id};
}

sub read_source {
    my ($id) = @_;
    my $count = sysread($source{$id}{handle}, my $bytes, $FRAME_BYTES);
    return if !defined $count && ($!{EAGAIN} || $!{EINTR});
    return end_source($id) unless $count;
    $source{$id}{credit}--;
    send_frame('D', $id, $bytes);
}

# An entry of the queue that is undefined stands for the end.
sub write_sink {
    my ($id) = @_;
    my ($handle, $queue) = @{ $sink{$id} }{qw(handle queue)};
    while (@$queue) {
        unless (defined $queue->[0]) {
            shutdown $handle, 1;
            return delete $sink{$id};
        }
        my $written = syswrite $handle, $queue->[0];
        unless (defined $written) {
            return if $!{EAGAIN} || $!{EINTR};
            delete $sink{$id};
            return send_frame('R', $id);
        }
        substr $queue->[0], 0, $written, '';
        return if length $queue->[0];
        shift @$queue;
        send_frame('A', $id);
    }
}

# A port that cannot be opened is left to the clients that use the proxy.
sub listen_on {
    my ($port) = @_;
    my @options = (LocalPort => $port, Listen => 128, ReuseAddr => 1, GetAddrInfoFlags => 0);
    my @listeners = map { IO::Socket::IP->new(LocalHost => $_, @options) // () } '127.0.0.1', '::1';
    $_->blocking(0) for @listeners;
    return @listeners;
}

sub accept_from {
    my ($listener, $command_id) = @_;
    my $client = $listener->accept or return;
    $client->setsockopt(Socket::IPPROTO_TCP(), Socket::TCP_NODELAY(), 1);
    my $id = $next_connection++;
    send_frame('C', $id, pack 'N n', $command_id, $listener->sockport);
    open_source($id, $client);
    open_sink($id, $client);
}

sub count_of_memory_kills {
    my $events = join '', map { read_file("/sys/fs/cgroup/$_") // '' } 'memory.events', 'memory/memory.oom_control';
    return $events =~ /^oom_kill (\d+)/m ? $1 : 0;
}

# Each change begins with what to do: set the variable, take it from the Secret, or remove it.
sub change_variables {
    for (@_) {
        my ($action, $name, $value) = /\A(.)([^=]*)=?(.*)/s;
        if    ($action eq '=') { $ENV{$name} = $value }
        elsif ($action eq '$') { $ENV{$name} = $secret{$name} }
        else                   { delete $ENV{$name} }
    }
}

# A task is one of the helper's own functions. Anything else is a program.
sub start {
    my ($id, $is_task, $request) = @_;
    my ($folder, $ports, $count, @words) = split /\0/, $request, -1;
    my @variables = splice @words, 0, $count;
    my @listeners = map { listen_on($_) } split /,/, $ports;
    my $kills = count_of_memory_kills();
    pipe(my $input, my $to_input);
    pipe(my $from_output, my $output);
    pipe(my $from_errors, my $errors);
    my $pid = fork // die "cannot start a process: $!\n";
    unless ($pid) {
        POSIX::setsid();
        @SIG{qw(ALRM CHLD HUP PIPE TERM)} = ('DEFAULT') x 5;
        POSIX::dup2(fileno(($input, $output, $errors)[$_]), $_) for 0 .. 2;
        close $_ for $input, $output, $errors, $to_input, $from_output, $from_errors, @listeners;
        %source = %sink = %command = ();
        change_variables(@variables);
        make_path($folder, "$ROOT/home");
        chdir($ENV{PWD} = $folder) or die "cannot enter $folder: $!\n";
        if ($is_task) {
            my ($task, @arguments) = @words;
            main->can($task)->(@arguments);
            exit;
        }
        no warnings 'exec';
        exec { $words[0] } @words or warn "$words[0] could not be run: $!\n";
        POSIX::_exit(127);
    }
    open_sink($id, $to_input);
    open_source($id, $from_output);
    open_source($id + 1, $from_errors);
    $command{$id} = { pid => $pid, is_task => $is_task, listeners => \@listeners, kills => $kills };
}

sub other_processes {
    return grep { $_ != 1 && $_ != $$ } map {m{(\d+)\z}} glob '/proc/[0-9]*';
}

# Not the helper's tasks, and not a newer helper, whose parent is outside the container.
sub users_processes {
    my %is_task = map { $_->{pid} => 1 } grep { $_->{is_task} } values %command;
    return grep {
        my ($state, $parent, $session) = (read_file("/proc/$_/stat") // '') =~ /.*\) (\S) (\d+) \d+ (\d+)/s;
        $parent && $state ne 'Z' && !$is_task{$_} && !$is_task{$session};
    } other_processes();
}

sub ask_to_end {
    my ($command) = @_;
    return if $command->{ending_since};
    $command->{ending_since} = time;
    kill 'TERM', $command->{is_task} ? -$command->{pid} : users_processes();
}

# A command is over once all that it started has gone, and all that it printed has been sent.
sub tend {
    my ($id) = @_;
    my $command = $command{$id};
    $command->{code} = $? & 127 ? 128 + ($? & 127) : $? >> 8
        if !defined $command->{code} && waitpid($command->{pid}, WNOHANG) > 0;
    ask_to_end($command) if defined $command->{code};
    return unless $command->{ending_since};
    my @left = $command->{is_task} ? () : users_processes();
    kill 'KILL', @left if time - $command->{ending_since} > $SECONDS_TO_END;
    return if @left || !defined $command->{code} || $source{$id} || $source{ $id + 1 };
    delete $command{$id};
    delete $sink{$id};
    send_frame('X', $id, pack 'C C', $command->{code}, count_of_memory_kills() > $command->{kills});
}

sub take_frame {
    my ($kind, $id, $payload) = @_;
    if ($kind eq 'D' || $kind eq 'E') {
        push @{ $sink{$id}{queue} }, $kind eq 'D' ? $payload : undef if $sink{$id};
    }
    elsif ($kind eq 'A') { $source{$id}{credit}++ if $source{$id} }
    elsif ($kind eq 'R') { end_source($id) }
    elsif ($kind eq 'U') { start($id, 0, $payload) }
    elsif ($kind eq 'T') { start($id, 1, $payload) }
    elsif ($kind eq 'S') { ask_to_end($command{$id}) if $command{$id} }
    elsif ($kind eq 'P') { beat() }
}

sub beat {
    make_path($ROOT);
    write_file($HEARTBEAT, time);
    send_frame('P', 0);
}

# The worker has gone. Nothing that it started may go on, but the files stay for its return.
sub finish {
    %command = ();
    kill 'TERM', users_processes();
    my $since = time;
    while (my @left = users_processes()) {
        kill 'KILL', @left if time - $since > $SECONDS_TO_END;
        select undef, undef, undef, 0.05;
    }
    POSIX::_exit(0);
}

# An earlier helper may have lost its worker, and with it files that it had marked as sent.
sub take_over {
    kill 'KILL', other_processes();
    while (my @left = users_processes()) { kill 'KILL', @left }
    unlink $STAMPS;
}

sub wait_and_carry {
    my ($inbox) = @_;
    my %listening;
    if (grep({ $_ >= $FIRST_CONNECTION } keys %sink) < $MAX_CONNECTIONS) {
        for my $id (keys %command) {
            $listening{ fileno $_ } = [ $_, $id ] for @{ $command{$id}{listeners} };
        }
    }
    my ($readable, $writable) = ('', '');
    vec($readable, $_, 1) = 1 for 0, keys %listening, map { fileno $_->{handle} } grep { $_->{credit} } values %source;
    vec($writable, $_, 1) = 1 for map { fileno $_->{handle} } grep { @{ $_->{queue} } } values %sink;
    my $is_one_ending = grep { $command{$_}{ending_since} || !$source{$_} } keys %command;
    return if select($readable, $writable, undef, $is_one_ending ? 0.01 : 1) <= 0;

    read_source($_) for grep { vec $readable, fileno $source{$_}{handle}, 1 } keys %source;
    write_sink($_) for grep { vec $writable, fileno $sink{$_}{handle}, 1 } keys %sink;
    accept_from(@{ $listening{$_} }) for grep { vec $readable, $_, 1 } keys %listening;
    return unless vec $readable, 0, 1;
    sysread STDIN, $$inbox, 8 * $FRAME_BYTES, length $$inbox or finish();
    alarm $SECONDS_OF_SILENCE;
    while (length $$inbox >= 9 && length $$inbox >= 9 + unpack 'x5 N', $$inbox) {
        take_frame(unpack 'a N N/a*', substr $$inbox, 0, 9 + unpack('x5 N', $$inbox), '');
    }
}

# Anywhere but in a container of Nightjar's, it would end processes that are not its own.
(read_file('/proc/1/cmdline') // '') =~ /\0nightjar-container\0/
    or die "the container shares its processes with something else\n";
become_private();
/\A$SECRET_PREFIX(.+)/ and $secret{$1} = delete $ENV{$_} for keys %ENV;
$ENV{LANG} //= 'C.UTF-8';
@SIG{qw(ALRM HUP TERM)} = (\&finish) x 3;
$SIG{PIPE} = 'IGNORE';
# It only cuts the wait short.
$SIG{CHLD} = sub { };
take_over();
alarm $SECONDS_OF_SILENCE;
beat();
my $inbox = '';
while (1) {
    wait_and_carry(\$inbox);
    tend($_) for keys %command;
}
