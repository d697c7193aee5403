"""The papers' own methods: from a first box, frame by frame, without looking ahead."""
