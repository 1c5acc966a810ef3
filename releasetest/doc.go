// Package releasetest installs the project in each way that docs/install.md gives,
// and uses it as a newcomer would: outside the checkout, and not as root.
//
// It compiles everything several times, so it runs only when asked:
//
//	go test ./releasetest -release
package releasetest
