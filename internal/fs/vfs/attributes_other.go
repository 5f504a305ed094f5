//go:build !linux && !darwin

package vfs

func (*dir) Attributes(string) (Attributes, error) { return nil, nil }

func (*dir) SetAttributes(Attributes) error { return nil }

func (*file) SetAttributes(Attributes) error { return nil }
