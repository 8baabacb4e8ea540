//! A log's lines, from a file or standard input, gzipped or not.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::document::as_text;

/// The rest of a longer line is dropped. What replay needs of it comes first.
const MAX_LINE: usize = 64 * 1024;
const GZIP: &[u8] = &[0x1f, 0x8b];

pub struct Lines {
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Shows its progress on standard error, if that is a terminal.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (source, size): (Box<dyn Read>, _) = if path == Path::new("-") {
            (Box::new(io::stdin().lock()), None)
        } else {
            let file = File::open(path)?;
            let size = Some(file.metadata()?.len()).filter(|size| *size > 0);
            (Box::new(file), size)
        };
        let (bar, template) = match size {
            Some(size) => {
                (ProgressBar::new(size), "{wide_bar} {bytes} of {total_bytes}, {eta} left")
            }
            None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
        };
        let bar = bar
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear);

        let mut source = BufReader::with_capacity(1 << 16, bar.wrap_read(source));
        let bytes: Box<dyn Read> = match source.fill_buf()?.starts_with(GZIP) {
            true => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            false => Box::new(source),
        };
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, Box::new(as_text(bytes))),
            line: Vec::new(),
            number: 0,
        })
    }

    /// The next line that is not blank, and its number. A line ends with LF, CR or both.
    pub fn next(&mut self) -> io::Result<Option<(u64, Cow<'_, str>)>> {
        self.line.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let text = &buffer[..end.unwrap_or(buffer.len())];
            self.line.extend_from_slice(&text[..text.len().min(MAX_LINE - self.line.len())]);
            let (ending, length, at_end) =
                (end.map(|end| buffer[end]), text.len(), buffer.is_empty());
            self.reader.consume(length + usize::from(ending.is_some()));
            if ending == Some(b'\r') && self.reader.fill_buf()?.starts_with(b"\n") {
                self.reader.consume(1);
            }
            if ending.is_none() && !at_end {
                continue;
            }
            self.number += 1;
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((self.number, String::from_utf8_lossy(&self.line))));
            } else if at_end {
                return Ok(None);
            }
            self.line.clear();
        }
    }
}
