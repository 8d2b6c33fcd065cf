"""From one notebook to its points.

rebuild, own_cells  the instructor's cells with one student's answers; what that student wrote
scores              from what each cell did to a result
credit, raising     partial credit; tests that must raise an exception
releasing           tries the solutions, and writes the students' copy
visible, finding    a student's own score on that copy; which notebook a kernel belongs to
"""
