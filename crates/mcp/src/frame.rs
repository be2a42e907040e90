//! Cuts a byte stream into lines, holding no more than one message in memory.

/// The largest message, in bytes.
pub const MAX_MESSAGE: usize = 64 << 20;

/// How much of each end of an oversized line is kept, to find its id.
const EDGE: usize = 4096;

/// The room offered to each read. Longer lines are handed over in their buffer instead of being copied.
const CHUNK: usize = 64 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Frame {
    /// Without its line feed.
    Line(Vec<u8>),
    /// The two ends of a line that passed the limit.
    TooLong { head: Vec<u8>, tail: Vec<u8> },
}

impl Frame {
    /// Programs on Windows often start their output with a byte order mark, which some of their peers accept.
    pub fn unmarked(mut self) -> Self {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        let (Self::Line(start) | Self::TooLong { head: start, .. }) = &mut self;
        if start.starts_with(MARK) {
            start.drain(..MARK.len());
        }
        self
    }
}

/// Append to [`buffer`](Self::buffer), then call [`take`](Self::take) until it returns `None`.
#[derive(Debug)]
pub struct Framer {
    limit: usize,
    /// No more than has arrived when a line passes the limit, or its head would depend on the sizes of the reads.
    edge: usize,
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// There is no line feed between `start` and here.
    searched: usize,
    /// The start of the oversized line that is being skipped.
    skipping: Option<Vec<u8>>,
}

impl Framer {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            edge: EDGE.min(limit.saturating_add(1)),
            buffer: Vec::new(),
            start: 0,
            searched: 0,
            skipping: None,
        }
    }

    /// The buffer, with room for a read.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        self.searched -= self.start;
        self.start = 0;
        if self.buffer.capacity() - self.buffer.len() < CHUNK / 2 {
            // Doubling would ask for twice the limit just before reaching it.
            let wanted = self.buffer.len().min(self.limit.saturating_sub(self.buffer.len()));
            self.buffer.reserve_exact(wanted.max(CHUNK));
        }
        &mut self.buffer
    }

    pub fn take(&mut self) -> Option<Frame> {
        match memchr::memchr(b'\n', &self.buffer[self.searched..]) {
            Some(offset) => Some(self.cut(self.searched + offset)),
            None => {
                self.shed();
                self.searched = self.buffer.len();
                None
            }
        }
    }

    /// At the end of the stream: a last line that had no line feed.
    pub fn finish(&mut self) -> Option<Frame> {
        (self.start < self.buffer.len()).then(|| {
            self.buffer.push(b'\n');
            self.cut(self.buffer.len() - 1)
        })
    }

    fn cut(&mut self, end: usize) -> Frame {
        let line = &self.buffer[self.start..end];
        let frame = if self.skipping.is_some() || line.len() > self.limit {
            Frame::TooLong {
                head: self.skipping.take().unwrap_or_else(|| head(line, self.edge)),
                tail: tail(line, self.edge),
            }
        } else if line.len() < CHUNK {
            let mut copy = Vec::with_capacity(line.len() + 1);
            copy.extend_from_slice(line);
            Frame::Line(copy)
        } else {
            let rest = self.buffer[end + 1..].to_vec();
            let mut line = std::mem::replace(&mut self.buffer, rest);
            line.truncate(end);
            line.drain(..self.start);
            (self.start, self.searched) = (0, 0);
            return Frame::Line(line);
        };
        (self.start, self.searched) = (end + 1, end + 1);
        frame
    }

    /// Forgets the middle of a line that is already too long.
    fn shed(&mut self) {
        let partial = &self.buffer[self.start..];
        if self.skipping.is_some() || partial.len() > self.limit {
            self.skipping.get_or_insert_with(|| head(partial, self.edge));
            self.buffer = tail(partial, self.edge);
            self.start = 0;
        }
    }
}

fn head(line: &[u8], edge: usize) -> Vec<u8> {
    line[..line.len().min(edge)].to_vec()
}

fn tail(line: &[u8], edge: usize) -> Vec<u8> {
    line[line.len().saturating_sub(edge)..].to_vec()
}

/// Makes a message one line for every reader. To JSON a carriage return is white space, but some servers end a line
/// there and would run a call hidden between two of them.
pub fn terminate(message: &mut Vec<u8>) {
    let mut from = 0;
    while let Some(offset) = memchr::memchr2(b'\r', b'\n', &message[from..]) {
        from += offset;
        message[from] = b' ';
    }
    message.reserve_exact(1);
    message.push(b'\n');
}
