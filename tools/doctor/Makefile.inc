tarn_SOURCES += tools/commands/doctor.c tools/doctor/doctor.h tools/doctor/kernel.c \
	tools/doctor/loader.c
tarn_LDADD += -ldl
