// Package winsvc talks to the service control manager (SCM) of the Windows machine that this program runs on.
package winsvc
