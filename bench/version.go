package bench

// Version is this release of the library, the command and the provider.
const Version = "0.2.0"
