//! How requests and replies travel between the driver and `cruller serve`.
//!
//! The compiler's standard input is a stream socket. The driver sends a [`crate::Request`] on it and reads the
//! [`crate::Reply`] before it sends the next; to have several in flight it starts several compilers, so that a crash
//! costs one job alone. The compiler exits as soon as the driver's end closes, even in the middle of a job.
//!
//! A message is its length as a little-endian `u32`, then its `postcard` encoding.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

const LENGTH_SIZE: usize = size_of::<u32>();

/// Writes one message.
pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; LENGTH_SIZE]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - LENGTH_SIZE).map_err(io::Error::other)?;
    frame[..LENGTH_SIZE].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&frame)
}

/// Reads one message. A closed stream gives [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut length = [0; LENGTH_SIZE];
    stream.read_exact(&mut length)?;
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    stream.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_arrive_in_order_and_then_the_stream_ends() {
        let mut stream = Vec::new();
        send(&mut stream, &"first").unwrap();
        send(&mut stream, &vec![7_u64; 1000]).unwrap();
        let mut stream = stream.as_slice();
        assert_eq!(receive::<String>(&mut stream).unwrap(), "first");
        assert_eq!(receive::<Vec<u64>>(&mut stream).unwrap(), [7; 1000]);
        assert_eq!(receive::<String>(&mut stream).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
    }
}
